#include "watch/profile/clock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

namespace selvage::watch::profile {

RunQueue::RunQueue() : file_(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)) { lap(); }

std::int64_t RunQueue::lap() {
  const int saved_errno = errno;
  char text[80] = "";
  std::int64_t total = 0;
  if (file_ >= 0 && pread(file_, text, sizeof text - 1, 0) > 0) {
    char* second_field = text;
    std::strtoll(text, &second_field, 10);
    total = std::strtoll(second_field, nullptr, 10);
  }
  errno = saved_errno;
  return total > total_ ? total - std::exchange(total_, total) : 0;
}

}  // namespace selvage::watch::profile
