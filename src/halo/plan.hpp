#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "halo/selvage_halo.h"

namespace selvage::halo {

// The entries of an array that go to one rank, and those that what it sends goes into.
struct Neighbour {
  int rank = MPI_PROC_NULL;
  std::vector<int> send;
  std::vector<int> receive;
};

template <class Value>
constexpr selvage_halo_type type_of() {
  if constexpr (std::is_same_v<Value, double>) {
    return SELVAGE_HALO_DOUBLE;
  } else if constexpr (std::is_same_v<Value, float>) {
    return SELVAGE_HALO_FLOAT;
  } else {
    static_assert(std::is_integral_v<Value> && (sizeof(Value) == 4 || sizeof(Value) == 8),
                  "a plan moves doubles, floats, and integers of 32 or 64 bits");
    return sizeof(Value) == 4 ? SELVAGE_HALO_INT32 : SELVAGE_HALO_INT64;
  }
}

// Fills the ghost entries of the user's own arrays, or sums them into their owners:
//
//   Plan plan(comm, neighbours, "auto");
//   plan.start(u);
//   ... other work ...
//   plan.finish(u);
//
// It owns every request and buffer, and touches an array only during a call. Errors are thrown
// as selvage::Error; those in creating a plan are thrown on every rank.
class Plan {
 public:
  // Collective. A rank may list itself, or one rank several times: its lists are then joined in
  // order. MPI_PROC_NULL is skipped. Indices count from `first_index`.
  Plan(MPI_Comm comm, const std::vector<Neighbour>& neighbours,
       std::string_view strategy = "waitall-both", int first_index = 0);

  // Collective. For arrays that hold the owned entries and then the ghosts, given the global
  // number of each.
  static Plan from_global(MPI_Comm comm, std::span<const std::int64_t> owned,
                          std::span<const std::int64_t> ghosts,
                          std::string_view strategy = "waitall-both");

  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  // Collective. Completes an exchange that is under way, and drops what it brought.
  ~Plan();

  // All three are collective, and take any contiguous container with `block` values for each
  // entry. Starting copies out what is to be sent. The first start with each size of entry and
  // direction sets up its buffers, and waits for all ranks to do so.

  // Finishing will overwrite the ghosts.
  template <class Array>
  void start(const Array& array, int block = 1) {
    start(std::data(array), element_type(std::data(array)), std::size(array), block);
  }
  // Finishing will add each ghost to its owner's entry, by ascending rank and then index.
  template <class Array>
  void start_sum(const Array& array, int block = 1) {
    start_sum(std::data(array), element_type(std::data(array)), std::size(array), block);
  }
  template <class Array>
  void finish(Array&& array) {
    finish(std::data(array), element_type(std::data(array)), std::size(array));
  }

  // The same for `length` values whose type is known only at run time.
  void start(const void* array, selvage_halo_type type, std::size_t length, int block);
  void start_sum(const void* array, selvage_halo_type type, std::size_t length, int block);
  void finish(void* array, selvage_halo_type type, std::size_t length);

  // The strategy that did the latest exchange: for `auto`, the one that it chose.
  const std::string& chosen() const;

 private:
  template <class Value>
  static constexpr selvage_halo_type element_type(const Value*) {
    return type_of<Value>();
  }

  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace selvage::halo
