#include "solver/run/run.hpp"

#include <algorithm>

#include "common/files.hpp"
#include "solver/files/first_rank.hpp"
#include "solver/run/averaging.hpp"

namespace selvage::driver {
namespace {

// Collective. Refuses what it can before the mesh is read, and claims the folder of a run.
std::unique_ptr<OutputFolder> prepare(const config::Setup& setup, RunOptions& options,
                                      MPI_Comm communicator) {
  comm::agree(communicator, [&] {
    // A program that makes a run of its own has had no shell expand these.
    options.summary = expand_home(options.summary);
    options.trace = expand_home(options.trace);
    if (options.soak || setup.time.end || setup.time.steps) return;
    throw setup.place("time").error("a run needs time.end or time.steps{}",
                                    setup.time.residual ? ", in case it never converges" : "");
  });
  output::on_first_rank(communicator, [&] {
    config::guard_for(setup).writes("--summary", options.summary).writes("--trace", options.trace);
  });
  auto folder =
      options.soak ? nullptr : std::make_unique<OutputFolder>(setup, options.start, communicator);
  output::on_first_rank(communicator, [&] {
    require_writable_file("--summary", options.summary);
    require_writable_file("--trace", options.trace);
  });
  return folder;
}

config::Setup as_soak(config::Setup setup) {
  setup.time.end.reset();
  setup.time.steps = setup.time.steps.value_or(default_soak_steps);
  return setup;
}

// What the run began from may be gone.
config::Setup as_restart(config::Setup setup) {
  if (setup.initial_from) setup.initial_from->clear();
  return setup;
}

}  // namespace

Run::Run(const config::Setup& setup, RunOptions options, MPI_Comm communicator)
    : options_(std::move(options)),
      folder_(prepare(setup, options_, communicator)),
      restarted_(folder_ && folder_->restarts()),
      simulation_(options_.soak ? as_soak(setup)
                  : restarted_  ? as_restart(output::continuing_checkpoint(setup, communicator))
                                : setup,
                  communicator),
      monitors_(simulation_) {
  if (restarted_) {
    state_ = output::read_checkpoint(simulation_.setup(), simulation_.solution(),
                                     simulation_.communicator());
    if (is_past_end(state_.instant, setup.time)) {
      const Error error = setup.place("time").error(
          "the checkpoint is at step {} and t = {:.9g}, which is past the end", state_.instant.step,
          state_.instant.time);
      throw CollectiveError(error.code(), error.what());
    }
    simulation_.resume_at(state_.instant);
    if (setup.time.residual && state_.residual.last) summary_.residual = relative(state_.residual);
    restart_checksum_ = checksum(simulation_);
    lacks_source_routine_ = state_.has_source_routine;
    summary_.restarted_from_step = state_.instant.step;
  }
  if (!options_.soak) averages_ = start_averages(simulation_, state_.window);
  if (setup.time.residual && !options_.soak) {
    residual_meter_.emplace(simulation_);
    drift_meter_.emplace(simulation_, monitors_.probes());
  }
  if (GrowthCheck::applies_to(setup) && !options_.soak) growth_.emplace(simulation_);
  terminal_.emplace(simulation_, restarted_, options_.quiet);
  memory_.emplace(simulation_);
}

void Run::set_source(const dg::SourceRoutine& routine) {
  lacks_source_routine_ = false;
  state_.has_source_routine = routine != nullptr;
  const auto watched = [this, routine](int cell, double time, auto positions, auto state,
                                       auto source) {
    routine(cell, time, positions, state, source);
    growth_->note_source(source);
  };
  simulation_.solution().set_source_routine(routine && growth_ ? watched : routine);
}

void Run::note_new_state() {
  if (growth_) growth_->note_new_state();
}

// A program's own part in the run is not in the checkpoint.
void Run::require_restart_intact(bool takes_step) const {
  const std::string path = output::checkpoint_path(simulation_.setup().output.dir);
  const std::string present = checksum(simulation_);
  comm::agree(simulation_.communicator(), [&] {
    if (lacks_source_routine_ && takes_step) {
      throw bad_input(
          "{}: the run had a source routine, and none is set now. Go on with the program that sets "
          "it, "
          "before the first begin_step; or call set_source with no routine there, to drop it",
          path);
    }
    if (present == state_.initial_checksum && present != restart_checksum_) {
      throw bad_input(
          "{}: the program has put the initial state in place of the checkpoint's, which is of "
          "step {}. "
          "Call set_solution for the initial state only while the step is 0",
          path, state_.instant.step);
    }
  });
}

// Not part of construction, since the caller may first put in an initial state of its own.
void Run::open(bool takes_step) {
  opened_ = true;
  // A case with no usable step size must be refused before any file changes.
  if (!simulation_.finished()) simulation_.begin_step();
  if (restarted_) {
    require_restart_intact(takes_step);
  } else {
    state_.initial_totals = totals(simulation_).conserved;
    state_.initial_checksum = checksum(simulation_);
    state_.run =
        output::run_fingerprint(simulation_.setup(), simulation_.mesh(), state_.initial_totals);
  }
  summary_.initial_totals = state_.initial_totals;
  MPI_Comm communicator = simulation_.communicator();
  trace_.open(options_.trace, communicator);
  if (options_.soak) {
    soak_.emplace(simulation_, *memory_);
    return;
  }
  grace_.emplace();  // on every rank before the first file is written
  const std::int64_t stale = first_stale_snapshot(simulation_.setup().output, state_, !takes_step);
  terminal_->show_earlier_results(
      folder_->make_way(state_.run, state_.initial_totals, stale, communicator));
  std::vector<std::string> columns = monitors_.columns();
  if (residual_meter_) columns.emplace_back("residual");
  archive_.emplace(simulation_, *folder_, state_.run, columns, monitors_.surfaces(),
                   averages_.get());
}

bool Run::has_converged() const {
  return summary_.residual && *summary_.residual <= simulation_.setup().time.residual &&
         drift_meter_->has_settled(state_.drift);
}

void Run::record(Archive::Occasion occasion) {
  if (!archive_) return;
  state_.instant = simulation_.now();
  state_.finished = simulation_.finished() || has_converged();
  archive_->record(state_, occasion, [&] {
    std::vector<double> values = monitors_.row();
    if (residual_meter_) values.push_back(relative(state_.residual));
    return values;
  });
}

Run::Request Run::request() {
  if (archive_ && archive_->has_failed()) return output_failed;
  if (take_stop_signal()) return stop_for_signal;
  // Every job takes a step, so that a chain of them ends.
  if (!opened_) return none;
  const double now = seconds_since_launch();
  longest_step_seconds_ = std::max(longest_step_seconds_, now - last_visit_seconds_);
  last_visit_seconds_ = now;
  const double reserve = longest_step_seconds_ + (archive_ ? archive_->seconds_to_stop() : 0);
  TerminationGrace::allow_for(reserve);
  const std::optional<double>& limit = simulation_.setup().time.wall_limit;
  if (limit && now + std::min(0.05 * *limit, 60.0) + reserve >= *limit) return stop_for_time;
  return archive_ && archive_->is_checkpoint_overdue() ? checkpoint : none;
}

void Run::visit_state(bool stop_here) {
  const int asked = simulation_.synchronise(request());
  if (asked == output_failed) archive_->flush();
  const bool first = !opened_;
  if (first) open(!stop_here && !simulation_.finished() && !has_converged());
  trace_.note(simulation_);
  if (residual_meter_ && residual_meter_->after_step(state_.residual)) {
    summary_.residual = relative(state_.residual);
    drift_meter_->measure(state_.drift);
  }

  std::optional<Ending> ending;
  if (stop_here) ending = Ending::by_caller;
  if (asked == stop_for_time) ending = Ending::wall_limit;
  if (asked == stop_for_signal) ending = Ending::signal;
  if (simulation_.finished()) ending = Ending::finished;
  if (has_converged()) ending = Ending::converged;
  if (soak_ && !soak_->check(ending.has_value())) ending = Ending::soak_failed;
  const auto occasion = asked == checkpoint ? Archive::Occasion::overdue : Archive::Occasion::usual;
  if (growth_ && (first || ending || archive_->writes_checkpoint(occasion) ||
                  simulation_.now().step % GrowthCheck::steps_between_checks == 0)) {
    growth_->check();
  }
  if (ending) return end(*ending);

  record(occasion);
  memory_->note_step(simulation_.now().step);
  terminal_->show_progress(summary_.residual);
  if (first) {
    simulation_.synchronise();  // so that all ranks start their clocks together
    simulation_.reset_phases();
    last_visit_seconds_ = seconds_since_launch();
  }
}

void Run::end(Ending ending) {
  ended_ = true;
  if (grace_) TerminationGrace::make_unlimited();
  summary_.ending = ending;
  summary_.drifting = drift_meter_ && !drift_meter_->has_settled(state_.drift);
  const bool stepped = simulation_.now().step > summary_.restarted_from_step;
  const PhaseSeconds seconds = stepped ? simulation_.phase_seconds() : PhaseSeconds{};
  const std::int64_t growth_bytes = memory_->growth_bytes();
  record(Archive::Occasion::last);
  if (folder_) folder_->release();
  if (soak_) summary_.soak = soak_->result();
  measure(summary_, simulation_, seconds, growth_bytes);
  if (averages_) summary_.averaged = averages_->window();
  summary_.forces = monitors_.forces().measure();
  summary_.probes = monitors_.probes().measure();
}

// After an error, the history and the summary say how far the run came. One that comes before the
// run has opened its files is a refusal, which changes none that is there.
template <class Work>
void Run::recording_failure(const Work& work) {
  try {
    work();
  } catch (const CollectiveError& error) {
    terminal_.reset();
    const bool blew_up = archive_ && error.code() == ExitCode::unphysical;
    const CollectiveError told =
        blew_up ? CollectiveError(error.code(),
                                  fmt::format("{}. {}", error.what(), archive_->record_blow_up()))
                : error;
    const auto attempt = [](const auto& write) {
      try {
        write();
      } catch (const CollectiveError&) {
        return;  // the first failure is the one to report
      }
    };
    attempt([&] { write_summary(to_json(told, simulation_), archive_ || soak_); });
    if (archive_) attempt([&] { archive_->flush(); });
    if (folder_) folder_->release();
    throw CollectiveError(told);
  }
}

bool Run::begin_step() {
  if (ended_) return false;
  recording_failure([&] {
    visit_state(false);
    if (ended_) return;
    state_.previous_time = simulation_.now().time;
    if (residual_meter_) residual_meter_->before_step(state_.residual);
    simulation_.begin_step();
    if (averages_) averages_->before_step(simulation_.now().time, simulation_.step_size());
  });
  return !ended_;
}

ExitCode Run::finish() {
  if (!ended_) recording_failure([&] { visit_state(true); });
  terminal_->show(summary_);
  write_summary(to_json(summary_, simulation_), true);
  return summary_.ending == Ending::soak_failed ? ExitCode::check_failed : ExitCode::done;
}

void Run::write_summary(const std::string& json, bool may_replace) const {
  if (options_.summary.empty()) return;
  output::on_first_rank(simulation_.communicator(), [&] {
    std::error_code ignored;
    if (!may_replace && std::filesystem::is_regular_file(options_.summary, ignored)) return;
    write_file(options_.summary, json);
  });
}

void time_loop(Run& run) {
  while (run.begin_step()) run.simulation().complete_step();
}

}  // namespace selvage::driver
