#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "common/stopwatch.hpp"
#include "recorder/stack/stack_sampler.hpp"
#include "recorder/stack/walker.hpp"
#include "recorder/symbols/binary.hpp"

namespace selvage::watch {

// Unwinds a copy of another thread's stack, with libdw. It reads memory through /proc/self/mem, so
// neither a damaged stack nor code without unwind tables can make it crash.
class Unwinder {
 public:
  Unwinder();
  ~Unwinder();
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  // Safe in a signal handler. What lies beyond the copy is read later, as it then is.
  void copy_stack(std::uintptr_t stack_pointer);

  Stack unwind(const Registers& registers);
  // From the two registers that Linux shows of a sleeping thread.
  Stack unwind(std::uintptr_t stack_pointer, std::uintptr_t program_counter);

 private:
  friend struct UnwinderCallbacks;

  void find_modules();
  Dwfl_Module* module_at(std::uintptr_t address) const {
    return dwfl_addrmodule(session_.get(), address);
  }
  Stack walk();
  Stack walk_with_frame_pointer_guessed(Stack start);
  std::optional<std::uintptr_t> direct_call_target(std::uintptr_t return_address) const;
  bool read(std::uintptr_t address, void* into, std::size_t bytes) const;

  int memory_;
  diagnose::Session session_{nullptr, nullptr};
  unsigned libraries_unloaded_ = 0;
  Stopwatch session_age_;
  std::unique_ptr<std::byte[]> copy_;
  std::uintptr_t copy_start_ = 0;
  std::size_t copy_size_ = 0;
  Registers registers_;
  std::uintptr_t highest_read_ = 0;
  bool wants_frame_pointer_ = false;
};

}  // namespace selvage::watch
