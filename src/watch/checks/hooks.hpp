#pragma once

#include "watch/state.hpp"

// What the checks learn from the rest of the recorder. All else reaches them through calls.def.
namespace selvage::watch::checks {

// In MPI_Init. The checks send each other notes on `own`, with this tag.
inline constexpr int note_tag = 7001;
inline void begin(MPI_Comm /*own*/) {}
// In MPI_Finalize, once every rank has come. Collective.
inline void end() {}

// The library has rejected this thread's call, and is about to end the job. Without the lock.
inline void note_rejection(int /*error*/) {}

// A receive or probe with a wildcard has found a message, not yet counted. Needs the lock.
inline void matched(const Operation& /*wildcard*/, int /*world_rank*/, int /*tag*/) {}

}  // namespace selvage::watch::checks
