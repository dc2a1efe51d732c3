/* PETSc's DMDA for bench_grid: four doubles in each cell, exchanged in the caller's own array. */
#include <petscdmda.h>

static DM grid;
static Vec local;

#define CHECK(call) PetscCallAbort(MPI_COMM_WORLD, call)

/* PETSc numbers its ranks with x fastest, and MPI_Cart_create with x slowest. They agree while all
 * ranks lie along one dimension. */
void dmda_create(int n, int ghosts, int periodic, const int* ranks, double* array) {
  const int extent = n + 2 * ghosts;
  const DMBoundaryType ends = periodic ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_GHOSTED;
  if (!PetscInitializeCalled) CHECK(PetscInitializeNoArguments());
  CHECK(VecDestroy(&local));
  CHECK(DMDestroy(&grid));
  CHECK(DMDACreate3d(MPI_COMM_WORLD, ends, ends, ends, DMDA_STENCIL_BOX, n * ranks[0], n * ranks[1],
                     n * ranks[2], ranks[0], ranks[1], ranks[2], 4, ghosts, NULL, NULL, NULL,
                     &grid));
  CHECK(DMSetUp(grid));
  CHECK(VecCreateSeqWithArray(MPI_COMM_SELF, 4, 4 * extent * extent * extent, array, &local));
}

void dmda_exchange(void) {
  CHECK(DMLocalToLocalBegin(grid, local, INSERT_VALUES, local));
  CHECK(DMLocalToLocalEnd(grid, local, INSERT_VALUES, local));
}

void dmda_finalize(void) {
  CHECK(VecDestroy(&local));
  CHECK(DMDestroy(&grid));
  CHECK(PetscFinalize());
}
