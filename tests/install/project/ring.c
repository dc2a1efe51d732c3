#include <stdio.h>

#include "halo/selvage_halo.h"

/* Each rank owns one entry, and has the next rank's as a ghost. */
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int64_t owned = rank;
  const int64_t ghost = (rank + 1) % size;
  int32_t values[2] = {10 * rank, -1};
  selvage_halo_plan* plan = NULL;
  const int failed =
      selvage_halo_create_from_global(MPI_COMM_WORLD, 1, &owned, 1, &ghost, NULL, &plan) ||
      selvage_halo_start(plan, values, SELVAGE_HALO_INT32, 2, 1) ||
      selvage_halo_finish(plan, values, SELVAGE_HALO_INT32, 2);
  if (rank == 0) printf("ghost %d\n", values[1]);
  selvage_halo_free(&plan);
  MPI_Finalize();
  return failed;
}
