#include "recorder/runtime/biased_lock.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace selvage::watch {
namespace {

bool membarrier(int command) {
  const int programs_errno = errno;
  const bool done = syscall(SYS_membarrier, command, 0) == 0;
  errno = programs_errno;
  return done;
}

}  // namespace

BiasedLock::BiasedLock() {
  if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED)) favoured_ = &locals;
}

[[gnu::noinline]] bool BiasedLock::try_lock_unfavoured() {
  if (taken_.exchange(true, std::memory_order_acquire)) return false;
  if (favoured_.load(std::memory_order_relaxed) == nullptr) return true;
  membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  if (favoured_is_inside_.load(std::memory_order_acquire)) {
    taken_.store(false, std::memory_order_release);
    return false;
  }
  if (locals.thread != nullptr) favoured_.store(nullptr, std::memory_order_relaxed);
  return true;
}

}  // namespace selvage::watch
