#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "halo/exchange.hpp"
#include "report/comparison.hpp"
#include "solver/simulation.hpp"

namespace selvage::report {

// Something to time, and what was measured.
struct Runner {
  // Collective. Does the work `count` times, and returns this rank's seconds for that.
  std::function<double(int count)> run;
  int largest_count = 1;
  bool bounded = false;  // it takes part in the fewest repeats only
  std::vector<double> samples_us = {};
};

struct Budget {
  double seconds = 0;
  int fewest_repeats = 0;  // these are taken however long they last
  int most_repeats = 0;
};

// Collective. Fills in the samples. In each repeat every runner has one turn, in an order that
// changes, so that a drift in the machine's speed meets all alike.
void take_turns(std::vector<Runner>& runners, const Budget& budget, MPI_Comm comm);

// Writes the outgoing messages, exchanges them, and reads the incoming ones.
Runner exchange_runner(std::shared_ptr<halo::Exchange> exchange);

// Takes steps, but never past `sound_steps`, and appends this rank's phases at each turn.
Runner step_runner(solver::Simulation& simulation, std::shared_ptr<halo::Exchange> exchange,
                   std::int64_t sound_steps, std::vector<Phases>& turns);

}  // namespace selvage::report
