#pragma once

namespace selvage::watch {

// Has the records saved before the process ends in any way but MPI_Finalize: by a fatal MPI error,
// a crash, SIGTERM or exit(). Each then takes the course that it would have taken.
void guard_against_endings();

}  // namespace selvage::watch
