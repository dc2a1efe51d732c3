#include <array>
#include <cstdio>

#include "halo/plan.hpp"

// Each rank owns one entry, and has the next rank's as a ghost.
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  {
    const std::array<std::int64_t, 1> owned{rank};
    const std::array<std::int64_t, 1> ghosts{(rank + 1) % size};
    auto plan = selvage::halo::Plan::from_global(MPI_COMM_WORLD, owned, ghosts);
    std::array<int, 2> values{10 * rank, -1};
    plan.start(values);
    plan.finish(values);
    if (rank == 0) std::printf("ghost %d\n", values[1]);
  }
  MPI_Finalize();
}
