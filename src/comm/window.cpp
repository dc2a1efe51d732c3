#include "comm/window.hpp"

#include <array>

#include "comm/communicator.hpp"

namespace selvage::comm {
namespace {

std::string describe(int error) {
  int error_class = 0;
  MPI_Error_class(error, &error_class);
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(error_class, text.data(), &length);
  return text.data();
}

}  // namespace

Window::Window(MPI_Comm comm, Kind kind, std::size_t bytes) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  // Each rank's part then has pages of its own, in the memory nearest to it.
  MPI_Info_set(hints, "alloc_shared_noncontig", "true");
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(comm, &handler);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);

  const auto allocate = kind == Kind::shared_memory ? MPI_Win_allocate_shared : MPI_Win_allocate;
  const int error = allocate(static_cast<MPI_Aint>(bytes), 1, hints, comm,
                             static_cast<void*>(&memory_), &handle_);

  MPI_Comm_set_errhandler(comm, handler);
  MPI_Errhandler_free(&handler);
  MPI_Info_free(&hints);
  if (error != MPI_SUCCESS) {
    handle_ = MPI_WIN_NULL;
    failure_ = describe(error);
  }
}

Window::~Window() {
  const bool unwinding = std::uncaught_exceptions() > exceptions_at_start_;
  if (handle_ != MPI_WIN_NULL && !unwinding && mpi_is_running()) MPI_Win_free(&handle_);
}

std::byte* Window::memory_of(int rank) const {
  MPI_Aint bytes = 0;
  int unit = 0;
  std::byte* memory = nullptr;
  MPI_Win_shared_query(handle_, rank, &bytes, &unit, static_cast<void*>(&memory));
  return memory;
}

Group::Group(MPI_Comm comm, int count, const int* ranks) {
  if (count == 0) return;
  MPI_Group whole = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &whole);
  MPI_Group_incl(whole, count, ranks, &handle_);
  MPI_Group_free(&whole);
}

Group::~Group() {
  if (handle_ != MPI_GROUP_EMPTY && mpi_is_running()) MPI_Group_free(&handle_);
}

}  // namespace selvage::comm
