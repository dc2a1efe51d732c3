#pragma once

#include <mpi.h>

#include <array>
#include <vector>

#include "halo/plan.hpp"

// One rank's block of a grid, and where it meets the others.
namespace selvage::halo {

// Layers of cells that pass between two blocks, along one dimension. Positions count from the
// first ghost.
struct Span {
  int hop = 0;  // from the block with the ghosts to their owner, in blocks
  int start = 0;
  int count = 0;
  int other = 0;  // the other block's coordinate
};

struct Dimension {
  int interior = 1;
  int ghosts = 0;
  bool wraps = false;  // periodic on one rank
  // Both by ascending hop. Hop 0 is the interior, and nothing crosses a physical boundary.
  std::vector<Span> received{{0, 0, 1, 0}};
  std::vector<Span> sent{{0, 0, 1, 0}};

  int extent() const { return interior + 2 * ghosts; }
};

struct Block {
  int rank = 0;
  int dimensions = 0;
  bool corners = true;
  bool c_order = false;
  std::array<Dimension, 3> along;  // fastest first; those that the grid lacks have one cell

  // The rank at these coordinates, which also come fastest first.
  int rank_at(MPI_Comm cart, std::array<int, 3> coordinates) const;
};

// Collective: three reductions, and a message to each block that ghosts reach along an axis.
// Throws CollectiveError if the ranks' blocks do not make a grid.
Block find_block(MPI_Comm cart, const Grid& grid);

}  // namespace selvage::halo
