/* The time loop that both programs share. Without a strategy, it runs the program as it is. With
 * one, it runs that and the rewritten program in turn, and prints the times of both. */
#include <halo/selvage_halo.h>
#include <stdio.h>
#include <stdlib.h>

enum { blocks = 41, steps_per_block = 500 };

static selvage_halo_plan* plan;
static void exchange_by_hand(void);
static void exchange_by_plan(void);
static void sweep(void);

static void check(int failed) {
  if (!failed) return;
  fprintf(stderr, "%s\n", selvage_halo_error());
  MPI_Abort(MPI_COMM_WORLD, failed);
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

/* Of the blocks, in microseconds for each step, as a mean over the ranks. */
static double median_us(double* seconds) {
  int size;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(MPI_IN_PLACE, seconds, blocks, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  qsort(seconds, blocks, sizeof *seconds, ascending);
  return seconds[blocks / 2] * 1e6 / steps_per_block / size;
}

static void time_loop(void) {
  static double step[2][blocks], exchange[2][blocks];
  for (int block = 0; block < blocks; ++block) {
    for (int rewritten = 0; rewritten <= (plan != NULL); ++rewritten) {
      const double start = MPI_Wtime();
      for (int i = 0; i < steps_per_block; ++i) {
        const double before = MPI_Wtime();
        rewritten ? exchange_by_plan() : exchange_by_hand();
        exchange[rewritten][block] += MPI_Wtime() - before;
        sweep();
      }
      step[rewritten][block] = MPI_Wtime() - start;
    }
  }
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int rewritten = 0; rewritten <= (plan != NULL); ++rewritten) {
    const double whole = median_us(step[rewritten]);
    const double part = median_us(exchange[rewritten]);
    if (rank == 0) printf("%g %g\n", whole, part);
  }
  if (plan != NULL) selvage_halo_free(&plan);
}
