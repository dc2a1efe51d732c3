#pragma once

#include <atomic>

#include "recorder/runtime/locals.hpp"

namespace selvage::watch {

// A lock that the thread which made it takes with no atomic instruction, since each call takes it
// three times. Any other thread has the kernel put a barrier into that one, as in the
// asymmetric form of Dekker's algorithm. The bias ends once a second thread calls MPI.
class BiasedLock {
 public:
  BiasedLock();

  [[gnu::always_inline]] bool try_lock() {
    if (!is_favoured()) return try_lock_unfavoured();
    if (taken_.load(std::memory_order_relaxed)) return false;
    favoured_is_inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!taken_.load(std::memory_order_acquire) && is_favoured()) return true;
    favoured_is_inside_.store(false, std::memory_order_release);
    return false;
  }

  void unlock() {
    if (is_favoured()) [[likely]]
      return favoured_is_inside_.store(false, std::memory_order_release);
    taken_.store(false, std::memory_order_release);
  }

 private:
  bool is_favoured() const { return favoured_.load(std::memory_order_relaxed) == &locals; }
  bool try_lock_unfavoured();

  std::atomic<const ThreadLocals*> favoured_ = nullptr;
  std::atomic<bool> favoured_is_inside_ = false;
  std::atomic<bool> taken_ = false;  // by any other thread
};

}  // namespace selvage::watch
