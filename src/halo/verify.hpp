#pragma once

#include <cstdint>

#include "halo/exchange.hpp"
#include "halo/strategy.hpp"

namespace selvage::halo {

// Totals over all ranks. A halo is one message from one peer in one exchange.
struct Verification {
  std::int64_t halos = 0;
  std::int64_t wrong_halos = 0;

  bool passed() const { return wrong_halos == 0; }
};

// Collective. Runs exchanges back to back, in which every value tells its sender, receiver,
// position and exchange, and counts the halos that arrive with any bit wrong.
Verification verify(Exchange& exchange, int exchanges);
Verification verify(Strategy& strategy, const Pattern& pattern, int exchanges);

}  // namespace selvage::halo
