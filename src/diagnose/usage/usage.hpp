#pragma once

#include "diagnose/evidence.hpp"
#include "diagnose/matching.hpp"

// The analyses of how a program uses MPI.
namespace selvage::diagnose {

// Comes before the search for stalls, so a rank named here is not blamed again for the error that
// ended it. For an early warning, the evidence holds one rank's record alone.
inline void find_usage_faults(const Evidence& /*evidence*/, const Matching& /*matching*/,
                              Findings& /*findings*/) {}

// Comes last, and can ask which faults have been found.
inline void find_usage_hints(const Evidence& /*evidence*/, const Matching& /*matching*/,
                             Findings& /*findings*/) {}

}  // namespace selvage::diagnose
