#pragma once

#include <string>

namespace selvage::halo {

// How one candidate of `auto` fared. The same on every rank.
struct Trial {
  std::string strategy;
  double seconds = 0;   // for one exchange, with writing and reading its buffers
  std::string skipped;  // the reason, if it was not timed
};

}  // namespace selvage::halo
