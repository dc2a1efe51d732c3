#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "config/case.hpp"
#include "report/comparison.hpp"

namespace selvage::report {

struct Options {
  std::vector<std::string> strategies;  // none for every safe one, users' routines included
  bool faulty = false;                  // adds those that are faulty on purpose
  std::vector<int> orders;              // none for the case's own
  double seconds = 2;                   // roughly, for the timing of each order
  int repeats = 0;                      // 0 for 21, or fewer if they overrun the time
  // Of the uniform messages, in bytes. None for a standard range, as far as the time allows.
  std::vector<int> sizes;
  bool time_sizes = true;
  std::string label;

  bool operator==(const Options&) const = default;
};

// Needs no MPI. Throws bad input if a name is unknown.
std::vector<std::string> strategies_to_compare(const Options& options);

// Collective. Checks and times the strategies, and prints and writes nothing. Rank 0 alone gets
// the messages and the phases by rank.
Comparison compare(const config::Case& setup, const Options& options, MPI_Comm comm);

bool found_fault(const Comparison& comparison);

}  // namespace selvage::report
