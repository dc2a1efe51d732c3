#pragma once

#include <cstdint>
#include <ctime>

namespace selvage::watch::profile {

inline std::int64_t nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * std::int64_t{1000000000} + now.tv_nsec;
}

// How long the thread that made it has stood ready to run with no core. A rank that loses its core
// to another process would otherwise look slow in whatever code it happened to be.
class RunQueue {
 public:
  RunQueue();

  // Since the last call. It costs a microsecond, and gives 0 where Linux does not tell.
  std::int64_t lap();

 private:
  int file_;
  std::int64_t total_ = 0;
};

}  // namespace selvage::watch::profile
