#include "solver/run.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/files.hpp"
#include "output/first_rank.hpp"
#include "solver/process.hpp"

namespace selvage::solver {
namespace {

namespace fs = std::filesystem;

// Better to hear of it now than after the run.
void check_writable(const fs::path& file) {
  std::error_code ignored;
  const fs::file_status status = fs::status(file, ignored);
  if (fs::is_other(status)) return;  // a pipe or a device
  if (!std::ofstream(file, std::ios::app)) {
    throw bad_input("--summary {}: cannot write the file: {}", file.string(), std::strerror(errno));
  }
  if (!fs::exists(status)) fs::remove(file, ignored);
}

// Collective. Refuses what it can before the mesh is read. Returns whether the run is a restart.
bool prepare(const config::Case& setup, const RunOptions& options, MPI_Comm communicator) {
  comm::agree(communicator, [&] {
    if (options.soak || setup.time.end || setup.time.steps) return;
    throw setup.place("time").error("a run needs time.end or time.steps");
  });
  const bool restarts = !options.soak && prepare_output(setup, options.start, communicator);
  output::on_first_rank(communicator, [&] {
    if (!options.summary.empty()) check_writable(options.summary);
  });
  return restarts;
}

config::Case as_soak(config::Case setup) {
  setup.time.end.reset();
  setup.time.steps = setup.time.steps.value_or(default_soak_steps);
  return setup;
}

}  // namespace

Run::Run(const config::Case& setup, RunOptions options, MPI_Comm communicator)
    : options_(std::move(options)),
      restarted_(prepare(setup, options_, communicator)),
      trace_(options_.trace, communicator),
      simulation_(options_.soak ? as_soak(setup) : setup, communicator) {
  if (restarted_) {
    const output::RunState state =
        output::read_checkpoint(setup, simulation_.solution(), simulation_.communicator());
    if (is_past_end(state.instant, setup.time)) {
      const Error error = setup.place("time").error(
          "the checkpoint is at step {} and t = {:.9g}, which is past the end", state.instant.step,
          state.instant.time);
      throw CollectiveError(error.code(), error.what());
    }
    simulation_.resume_at(state.instant);
    summary_.restarted_from_step = state.instant.step;
    summary_.initial_totals = state.initial_totals;
  }
  terminal_.emplace(simulation_, restarted_, options_.quiet);
  memory_.emplace(simulation_);
}

// Not part of construction, since the caller may first put in an initial state of its own.
void Run::open() {
  opened_ = true;
  if (!restarted_) summary_.initial_totals = totals(simulation_).conserved;
  if (options_.soak) {
    soak_.emplace(simulation_, *memory_);
  } else {
    archive_.emplace(simulation_, summary_.initial_totals);
  }
}

Run::Request Run::request() {
  if (archive_ && archive_->has_failed()) return output_failed;
  if (take_stop_signal()) return stop_for_signal;
  const std::optional<double>& limit = simulation_.setup().time.wall_limit;
  // Every job takes a step, so that a chain of them ends.
  if (!limit || !opened_) return none;
  const double now = seconds_since_launch();
  longest_step_seconds_ = std::max(longest_step_seconds_, now - last_visit_seconds_);
  last_visit_seconds_ = now;
  const double margin = std::min(0.05 * *limit, 60.0) + longest_step_seconds_ +
                        (archive_ ? archive_->seconds_to_stop() : 0);
  return now + margin >= *limit ? stop_for_time : none;
}

void Run::visit_state(bool stop_here) {
  const int asked = simulation_.synchronise(request());
  if (asked == output_failed) archive_->flush();
  const bool first = !opened_;
  if (first) open();
  trace_.note(simulation_);

  std::optional<Ending> ending;
  if (stop_here) ending = Ending::by_caller;
  if (asked != none) ending = asked == stop_for_signal ? Ending::signal : Ending::wall_limit;
  if (simulation_.finished()) ending = Ending::finished;
  if (soak_ && !soak_->check(ending.has_value())) ending = Ending::soak_failed;
  if (ending) return end(*ending);

  if (archive_) archive_->record(false);
  memory_->note_step(simulation_.now().step);
  terminal_->show_progress();
  if (first) {
    simulation_.synchronise();  // so that all ranks start their clocks together
    simulation_.reset_phases();
    last_visit_seconds_ = seconds_since_launch();
  }
}

void Run::end(Ending ending) {
  ended_ = true;
  summary_.ending = ending;
  const bool stepped = simulation_.now().step > summary_.restarted_from_step;
  const PhaseSeconds seconds = stepped ? simulation_.phase_seconds() : PhaseSeconds{};
  const std::int64_t growth_bytes = memory_->growth_bytes();
  if (archive_) archive_->record(true);
  if (soak_) summary_.soak = soak_->result();
  measure(summary_, simulation_, seconds, growth_bytes);
}

// After an error, the history and the summary say how far the run came.
template <class Work>
void Run::leaving_a_trace(const Work& work) {
  try {
    work();
  } catch (const CollectiveError& error) {
    terminal_.reset();
    try {
      write_summary(to_json(error, simulation_));
      if (archive_) archive_->flush();
    } catch (const CollectiveError&) {
      throw error;  // the first failure is the one to report
    }
    throw;
  }
}

bool Run::begin_step() {
  if (ended_) return false;
  leaving_a_trace([&] {
    visit_state(false);
    if (!ended_) simulation_.begin_step();
  });
  return !ended_;
}

ExitCode Run::finish() {
  if (!ended_) leaving_a_trace([&] { visit_state(true); });
  terminal_->show(summary_);
  write_summary(to_json(summary_, simulation_));
  return summary_.ending == Ending::soak_failed ? ExitCode::check_failed : ExitCode::done;
}

void Run::write_summary(const std::string& json) const {
  if (options_.summary.empty()) return;
  output::on_first_rank(simulation_.communicator(), [&] { write_file(options_.summary, json); });
}

void time_loop(Run& run) {
  while (run.begin_step()) {
    for (int i = 0; i < stages_per_step; ++i) run.simulation().stage();
    run.simulation().end_step();
  }
}

}  // namespace selvage::solver
