#include <halo/selvage_halo.h>
#include <stdio.h>

static void check(int failed) {
  if (!failed) return;
  fprintf(stderr, "%s\n", selvage_halo_error());
  MPI_Abort(MPI_COMM_WORLD, failed);
}

int main(int argc, char** argv) {
  int me, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  /* Entry 0 goes to the right, and entry 1 comes from the left. */
  const int left = (me + ranks - 1) % ranks, right = (me + 1) % ranks;
  const int neighbours[] = {right, left};
  const int send_counts[] = {1, 0}, send_indices[] = {0};
  const int receive_counts[] = {0, 1}, receive_indices[] = {1};
  selvage_halo_plan* plan;
  check(selvage_halo_create(MPI_COMM_WORLD, 2, neighbours, send_counts, send_indices,
                            receive_counts, receive_indices, "persistent", &plan));

  double u[] = {me, -1};
  check(selvage_halo_start(plan, u, SELVAGE_HALO_DOUBLE, 2, 1));
  check(selvage_halo_finish(plan, u, SELVAGE_HALO_DOUBLE, 2));
  printf("rank %d got %g\n", me, u[1]);

  selvage_halo_free(&plan);
  MPI_Finalize();
  return 0;
}
