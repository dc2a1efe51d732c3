#include "solver/archive.hpp"

#include "output/disk.hpp"
#include "output/first_rank.hpp"
#include "output/snapshot.hpp"
#include "solver/measures.hpp"

namespace selvage::solver {
namespace {

namespace fs = std::filesystem;

constexpr double slow_disk_bytes_per_second = 50e6;

void refuse_unfinished(const fs::path& path) {
  output::RunState state;
  try {
    state = output::read_run_state(path);
  } catch (const Error& error) {
    throw bad_input("{}. It may be an unfinished run's: pass --overwrite to replace it",
                    error.what());
  }
  if (state.finished) return;
  throw bad_input(
      "{} holds an unfinished run, at step {} (t = {:.9g}). Pass --restart to continue it, or "
      "--overwrite to replace it, or set another output.dir",
      path.string(), state.instant.step, state.instant.time);
}

bool prepare_on_first_rank(const config::Case& setup, Start start) {
  const fs::path path = output::checkpoint_path(setup.output.dir);
  std::error_code ignored;
  const bool exists = fs::exists(path, ignored);
  if (start == Start::restart && !exists) {
    throw bad_input("--restart: there is no checkpoint {}", path.string());
  }
  try {
    output::prepare_folder(setup.output.dir);
  } catch (const Error& error) {
    throw setup.place("output.dir").error("{}", error.what());
  }
  if (start == Start::fresh && exists) refuse_unfinished(path);
  output::remove_partial(path);
  return exists && (start == Start::restart || start == Start::resume);
}

std::vector<std::string> history_columns(const physics::Equation& equation) {
  std::vector<std::string> columns{"time"};
  for (const std::string& name : equation.conserved_names()) columns.push_back(name);
  columns.insert(columns.end(), {"kinetic_energy", "entropy"});
  return columns;
}

}  // namespace

Start choose_start(bool restart, bool resume, bool overwrite) {
  if (restart + resume + overwrite > 1) {
    throw CollectiveError(ExitCode::bad_input,
                          "give only one of --restart, --resume and --overwrite");
  }
  if (restart) return Start::restart;
  if (resume) return Start::resume;
  return overwrite ? Start::overwrite : Start::fresh;
}

bool prepare_output(const config::Case& setup, Start start, MPI_Comm communicator) {
  int continues = 0;
  output::on_first_rank(communicator, [&] { continues = prepare_on_first_rank(setup, start); });
  MPI_Bcast(&continues, 1, MPI_INT, 0, communicator);
  return continues != 0;
}

Archive::Archive(const Simulation& simulation, std::vector<double> initial_totals)
    : simulation_(simulation),
      settings_(simulation.setup().output),
      first_step_(simulation.now().step),
      initial_totals_(std::move(initial_totals)),
      checkpoint_seconds_(static_cast<double>(output::checkpoint_bytes(simulation.solution())) /
                          slow_disk_bytes_per_second) {
  output::on_first_rank(simulation.communicator(), [&] {
    if (settings_.history_every > 0) {
      history_.emplace(settings_.dir / "history.csv",
                       history_columns(simulation.solution().problem().equation), first_step_);
    }
    if (settings_.snapshot_every > 0) series_.emplace(settings_.dir, first_step_);
  });
}

void Archive::record(bool last) {
  const std::int64_t step = simulation_.now().step;
  const auto due = [&](std::int64_t every) { return every > 0 && (last || step % every == 0); };
  if (due(settings_.history_every)) add_history_row();
  // The checkpoint comes first, since the job may be running out of time or of disk.
  if (last || (step > first_step_ && due(settings_.checkpoint_every))) write_checkpoint();
  if (due(settings_.snapshot_every)) write_snapshot();
}

void Archive::add_history_row() {
  const Totals sums = totals(simulation_);
  if (!history_) return;
  std::vector<double> row{simulation_.now().time};
  row.insert(row.end(), sums.conserved.begin(), sums.conserved.end());
  row.insert(row.end(), {sums.kinetic_energy, sums.entropy});
  try {
    history_->add(simulation_.now().step, row);
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
}

void Archive::flush() {
  output::on_first_rank(simulation_.communicator(), [&] {
    if (failure_) std::rethrow_exception(failure_);
    if (history_) history_->flush();
  });
}

void Archive::write_snapshot() {
  const Stopwatch watch;
  const Instant& now = simulation_.now();
  output::write_snapshot(output::snapshot_path(settings_.dir, now.step), simulation_.solution(),
                         now.time, simulation_.communicator());
  output::on_first_rank(simulation_.communicator(), [&] { series_->add(now.step, now.time); });
  snapshot_seconds_ = watch.seconds();
}

void Archive::write_checkpoint() {
  const Stopwatch watch;
  flush();  // a restart keeps the rows before its checkpoint, so they must be there
  output::write_checkpoint(simulation_.setup(), simulation_.solution(),
                           {simulation_.now(), simulation_.finished(), initial_totals_},
                           simulation_.communicator());
  checkpoint_seconds_ = watch.seconds();
}

double Archive::seconds_to_stop() const { return 2 * (checkpoint_seconds_ + snapshot_seconds_); }

}  // namespace selvage::solver
