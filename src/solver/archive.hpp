#pragma once

#include <exception>
#include <optional>

#include "output/checkpoint.hpp"
#include "output/history.hpp"
#include "output/series.hpp"
#include "solver/simulation.hpp"

namespace selvage::solver {

// What to do about a checkpoint in output.dir.
enum class Start {
  fresh,      // refuse to replace an unfinished run's
  overwrite,  // replace it
  restart,    // continue from it; it must exist
  resume,     // continue from it if it exists
};

// From the flags of those names. Throws a CollectiveError if more than one is set.
Start choose_start(bool restart, bool resume, bool overwrite);

// Collective. Makes sure that the run can start so and write its output, before the mesh is read.
// Returns whether it continues from the checkpoint.
bool prepare_output(const config::Case& setup, Start start, MPI_Comm communicator);

// Writes the history, snapshots and checkpoints of a run when they are due.
class Archive {
 public:
  // Collective. Drops the history and the snapshots from the simulation's present step on.
  Archive(const Simulation& simulation, std::vector<double> initial_totals);

  // Collective. Called once for each step's state.
  void record(bool last);

  // The history is written without waiting for the other ranks, so they learn of a failure later.
  bool has_failed() const { return failure_ != nullptr; }
  // Collective. Throws that failure on all ranks.
  void flush();

  // A generous guess at how long the final output will take.
  double seconds_to_stop() const;

 private:
  void add_history_row();
  void write_snapshot();
  void write_checkpoint();

  const Simulation& simulation_;
  const config::OutputSettings& settings_;
  std::int64_t first_step_;
  std::vector<double> initial_totals_;
  std::optional<output::History> history_;  // these two on rank 0 only
  std::optional<output::Series> series_;
  std::exception_ptr failure_;
  double checkpoint_seconds_;
  double snapshot_seconds_ = 0;
};

}  // namespace selvage::solver
