#include <stddef.h>

#include "capi/selvage.h"

static void time_loop(selvage_solver* solver, void* context) {
  (void)context;
  int begun = 0;
  while (selvage_begin_step(solver, &begun) == 0 && begun) {
    for (int stage = 0; stage < selvage_stages(solver); ++stage) {
      selvage_start_exchange(solver);
      selvage_update_interior(solver);
      selvage_finish_exchange(solver);
      selvage_update_border(solver);
    }
    selvage_end_step(solver);
  }
}

int main(int argc, char** argv) {
  return selvage_main(argc, (const char* const*)argv, time_loop, NULL);
}
