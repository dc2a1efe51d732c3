#include "watch/checks/memory.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace selvage::watch::checks {

// Through syscall, since the sanitizers take an interest in the C library's function.
Access read_memory(std::uintptr_t address, void* into, std::size_t bytes) {
  const int programs_errno = errno;
  const iovec local{into, bytes};
  const iovec remote{reinterpret_cast<void*>(address), bytes};
  const long read = syscall(SYS_process_vm_readv, getpid(), &local, 1L, &remote, 1L, 0L);
  const bool refused = read < 0 && errno != EFAULT;
  errno = programs_errno;
  if (refused) return Access::unknown;
  return read == static_cast<long>(bytes) ? Access::allowed : Access::denied;
}

}  // namespace selvage::watch::checks
