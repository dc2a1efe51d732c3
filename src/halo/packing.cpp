#include "halo/packing.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace selvage::halo {
namespace {

// A call of memcpy costs about as much as copying this many bytes entry by entry.
constexpr std::size_t shortest_run_bytes = 64;

// Gives `copy` the size as a constant if it is a common one, which turns memcpy into moves.
template <std::size_t Size = 4, class Copy>
void with_constant_size(std::size_t bytes, const Copy& copy) {
  if constexpr (Size > 64) {
    copy(bytes);
  } else if (bytes == Size) {
    copy(std::integral_constant<std::size_t, Size>());
  } else {
    with_constant_size<Size + (Size < 24 ? 4 : 8)>(bytes, copy);
  }
}

template <class Value>
void add_values(const std::vector<int>& indices, const std::byte* message, std::size_t block,
                std::byte* array) {
  for (const int index : indices) {
    std::byte* entry = array + index * block * sizeof(Value);
    for (std::size_t i = 0; i < block; ++i, entry += sizeof(Value), message += sizeof(Value)) {
      Value sum;
      Value term;
      std::memcpy(&sum, entry, sizeof sum);
      std::memcpy(&term, message, sizeof term);
      sum += term;
      std::memcpy(entry, &sum, sizeof sum);
    }
  }
}

}  // namespace

std::size_t bytes_of(selvage_halo_type type) {
  if (type == SELVAGE_HALO_DOUBLE || type == SELVAGE_HALO_INT64) return 8;
  return type == SELVAGE_HALO_FLOAT || type == SELVAGE_HALO_INT32 ? 4 : 0;
}

Selection::Selection(std::vector<int> indices) : indices_(std::move(indices)) {
  std::vector<Run> runs;
  for (const int index : indices_) {
    extent_ = std::max(extent_, static_cast<std::size_t>(index) + 1);
    if (runs.empty() || index - runs.back().first != runs.back().length) runs.push_back({index, 0});
    ++runs.back().length;
  }
  if (2 * runs.size() <= indices_.size()) runs_ = std::move(runs);
}

bool Selection::runs_pay(std::size_t entry_bytes) const {
  return !runs_.empty() && size() * entry_bytes >= runs_.size() * shortest_run_bytes;
}

void Selection::gather(const std::byte* array, std::size_t entry_bytes, std::byte* message) const {
  if (runs_pay(entry_bytes)) {
    for (const Run& run : runs_) {
      std::memcpy(message, array + run.first * entry_bytes, run.length * entry_bytes);
      message += run.length * entry_bytes;
    }
    return;
  }
  with_constant_size(entry_bytes, [&](auto bytes) {
    const std::byte* const from = array;
    std::byte* to = message;
#pragma GCC unroll 4
    for (const int index : indices_) {
      std::memcpy(to, from + index * bytes, bytes);
      to += bytes;
    }
  });
}

void Selection::scatter(const std::byte* message, std::size_t entry_bytes, std::byte* array) const {
  if (runs_pay(entry_bytes)) {
    for (const Run& run : runs_) {
      std::memcpy(array + run.first * entry_bytes, message, run.length * entry_bytes);
      message += run.length * entry_bytes;
    }
    return;
  }
  with_constant_size(entry_bytes, [&](auto bytes) {
    const std::byte* from = message;
    std::byte* const to = array;
#pragma GCC unroll 4
    for (const int index : indices_) {
      std::memcpy(to + index * bytes, from, bytes);
      from += bytes;
    }
  });
}

// Integers are added without sign, so that overflow wraps round.
void Selection::add(const std::byte* message, selvage_halo_type type, int block,
                    std::byte* array) const {
  switch (type) {
    case SELVAGE_HALO_DOUBLE:
      return add_values<double>(indices_, message, block, array);
    case SELVAGE_HALO_FLOAT:
      return add_values<float>(indices_, message, block, array);
    case SELVAGE_HALO_INT32:
      return add_values<std::uint32_t>(indices_, message, block, array);
    case SELVAGE_HALO_INT64:
      return add_values<std::uint64_t>(indices_, message, block, array);
  }
}

}  // namespace selvage::halo
