#include <gtest/gtest.h>
#include <sched.h>

#include <array>
#include <cstdint>
#include <thread>

#include "recorder/runtime/biased_lock.hpp"

namespace selvage::watch {
namespace {

// The favoured thread counts without a pause, while two others do so now and then.
void expect_no_lost_count(bool others_call_mpi) {
  constexpr int turns = 20'000;
  BiasedLock lock;
  volatile std::int64_t total = 0;
  const auto count = [&] {
    while (!lock.try_lock()) sched_yield();
    total = total + 1;
    lock.unlock();
  };
  std::atomic<int> running = 2;
  const auto other = [&] {
    for (int turn = 0; turn < turns; ++turn) {
      if (others_call_mpi && turn == turns / 2) locals.thread = reinterpret_cast<Thread*>(&lock);
      count();
    }
    --running;
  };
  std::int64_t own = 0;
  {
    const std::array others{std::jthread(other), std::jthread(other)};
    for (; running > 0; ++own) count();
  }
  EXPECT_EQ(total, own + 2 * turns);
}

TEST(BiasedLock, KeepsOutOtherThreads) { expect_no_lost_count(false); }
TEST(BiasedLock, StillDoesAsItsBiasEnds) { expect_no_lost_count(true); }

TEST(BiasedLock, IsRefusedWhileEitherSideHoldsIt) {
  BiasedLock lock;
  const auto other_gets_it = [&] {
    bool got = false;
    std::jthread([&] { got = lock.try_lock(); }).join();
    return got;
  };
  ASSERT_TRUE(lock.try_lock());
  EXPECT_FALSE(other_gets_it());
  lock.unlock();
  EXPECT_TRUE(other_gets_it());
  EXPECT_FALSE(lock.try_lock());
}

}  // namespace
}  // namespace selvage::watch
