/* c_user CASE solves the case through the C interface, and prints the checksum. */
#include <stdio.h>

#include "capi/selvage.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  selvage_solver* solver = NULL;
  int begun = 0;
  char checksum[17] = "";
  int code = selvage_create(MPI_COMM_WORLD, argv[1], 0, NULL, SELVAGE_QUIET, NULL, &solver);
  while (code == 0 && selvage_begin_step(solver, &begun) == 0 && begun) {
    for (int stage = 0; stage < selvage_stages(solver); ++stage) {
      selvage_start_exchange(solver);
      selvage_update_interior(solver);
      selvage_finish_exchange(solver);
      selvage_update_border(solver);
    }
    selvage_end_step(solver);
  }
  if (code == 0) code = selvage_finish(solver);
  if (code == 0) code = selvage_get_checksum(solver, checksum);
  puts(code == 0 ? checksum : selvage_last_error());
  selvage_free(&solver);
  MPI_Finalize();
  return code;
}
