#pragma once

#include <array>
#include <deque>

#include "recorder/state/state.hpp"

namespace selvage::watch {

// Finds a request by its handle. A library may give every small send one and the same handle, so
// the variable that holds it decides among those.
class RequestTable {
 public:
  // Past this many, the caller makes room if it can.
  static constexpr std::size_t capacity = 1 << 14;

  bool full() const { return in_use_ >= capacity; }
  Request& add(MPI_Request handle, const void* variable);
  void remove(Request& request);

  // Null if it is unknown, or claimed.
  Request* find(MPI_Request handle, const void* variable);

  // The newest request that was put in this variable, if it is still there to be completed.
  Request* last_in(const void* variable) const;

  // A claimed request cannot be found, so two equal handles in one call are two requests.
  void claim(Request& request);
  void release(Request& request);

 private:
  static constexpr std::size_t slots = 2 * capacity;
  static std::size_t bucket(MPI_Request handle);
  static std::size_t slot(const void* variable);

  [[gnu::cold]] void grow();

  std::deque<std::array<Request, 256>> pool_;
  Request* free_ = nullptr;  // a list, by `bucket_next`
  std::size_t in_use_ = 0;
  std::array<Request*, capacity> by_handle_{};
  std::array<Request*, slots> by_variable_{};
};

}  // namespace selvage::watch
