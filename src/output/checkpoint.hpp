#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>
#include <vector>

#include "config/case.hpp"
#include "dg/discretisation.hpp"

// docs/output.md describes the file.
namespace selvage::output {

// Where a run stands in time.
struct Instant {
  std::int64_t step = 0;
  double time = 0;
  // While the step size is fixed, times are multiples of it from this origin, and not a running
  // sum with its rounding. Otherwise fixed_dt is 0.
  double fixed_dt = 0;
  std::int64_t origin_step = 0;
  double origin_time = 0;
};

// What a checkpoint holds besides the case and the solution.
struct RunState {
  Instant instant;
  bool finished = false;
  std::vector<double> initial_totals;
};

std::filesystem::path checkpoint_path(const std::filesystem::path& folder);

// The size of the file, within a few kilobytes.
std::int64_t checkpoint_bytes(const dg::Discretisation& solution);

// Collective. Replaces the checkpoint in output.dir once the new one is whole and on disk.
void write_checkpoint(const config::Case& setup, const dg::Discretisation& solution,
                      const RunState& state, MPI_Comm communicator);

// Collective. Loads the solution from output.dir. Refuses a damaged file, or one of another case.
RunState read_checkpoint(const config::Case& setup, dg::Discretisation& solution,
                         MPI_Comm communicator);

// Reads no solution, and makes no MPI call.
RunState read_run_state(const std::filesystem::path& path);

}  // namespace selvage::output
