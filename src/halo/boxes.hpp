#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "halo/block.hpp"

// The boxes of cells that an exchange on a grid copies.
namespace selvage::halo {

struct Box {
  std::array<int, 3> start{};
  std::array<int, 3> count{};
  // A second box lies this far along the fastest dimension, and is copied in the same pass: the end
  // of one row and the start of the next share a cache line.
  std::optional<int> second;

  std::size_t cells() const {
    return static_cast<std::size_t>(count[0]) * count[1] * count[2] * (second ? 2 : 1);
  }
};

// What is exchanged with one rank, which may be this one, in the order of the message.
struct BoxLink {
  int rank = 0;
  std::vector<Box> owned;
  std::vector<Box> ghosts;
};

// A copy within one array.
struct Sweep {
  Box from;
  Box to;
};

// Messages leave out the ghosts of a dimension that is periodic on one rank. Sweeps fill those
// afterwards, in long runs that take the edges and corners along.
struct Schedule {
  std::vector<BoxLink> forward;
  std::vector<Sweep> sweeps;

  // If the interior may change before the sweeps, a link to this rank saves what they would have
  // read there, and only the sweeps among ghosts remain.
  BoxLink saved;
  std::vector<Sweep> ghost_sweeps;

  // Takes every ghost straight to its owner.
  std::vector<BoxLink> reverse;
};

// Does not communicate. Links come by ascending rank.
Schedule schedule_for(MPI_Comm cart, const Block& block);

}  // namespace selvage::halo
