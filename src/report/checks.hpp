#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "halo/exchange.hpp"
#include "report/comparison.hpp"
#include "solver/simulation.hpp"

namespace selvage::report {

// The state that every strategy has to reach.
struct Reference {
  std::int64_t steps = 0;
  std::string checksum;
};

// Collective. Takes time.steps if they are few, and otherwise 20, but stops at time.end.
// Throws if the case leaves the physical range by then.
Reference find_reference(solver::Simulation& simulation);

// Collective. Tries the exchange on known messages and on the case, and gives every rank the
// same result, with no times yet.
Result check(solver::Simulation& simulation, const std::shared_ptr<halo::Exchange>& exchange,
             const Reference& reference);

}  // namespace selvage::report
