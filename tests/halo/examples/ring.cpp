#include <cstdio>
#include <halo/plan.hpp>
#include <vector>

int main(int argc, char** argv) {
  int me = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  {
    // Entry 0 goes to the right, and entry 1 comes from the left.
    const int left = (me + ranks - 1) % ranks;
    const int right = (me + 1) % ranks;
    selvage::halo::Plan plan(MPI_COMM_WORLD, {{right, {0}, {}}, {left, {}, {1}}}, "auto");

    std::vector<double> u{1.0 * me, -1};
    plan.start(u);
    plan.finish(u);
    std::printf("rank %d got %g\n", me, u[1]);
  }
  MPI_Finalize();
}
