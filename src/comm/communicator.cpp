#include "comm/communicator.hpp"

namespace selvage::comm {

int rank(MPI_Comm comm) {
  int result = 0;
  MPI_Comm_rank(comm, &result);
  return result;
}

int size(MPI_Comm comm) {
  int result = 0;
  MPI_Comm_size(comm, &result);
  return result;
}

bool mpi_is_running() {
  int started = 0;
  int finalised = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finalised);
  return started != 0 && finalised == 0;
}

Communicator::~Communicator() {
  if (handle_ != MPI_COMM_NULL && mpi_is_running()) MPI_Comm_free(&handle_);
}

Communicator duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  return Communicator(copy);
}

Communicator split(MPI_Comm comm, int colour) {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(comm, colour, 0, &part);
  return Communicator(part);
}

Communicator split_by_node(MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return Communicator(node);
}

}  // namespace selvage::comm
