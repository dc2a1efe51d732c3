#include "halo/packing.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

namespace selvage::halo {
namespace {

// A call of memcpy costs about as much as copying this many bytes entry by entry.
constexpr std::size_t shortest_run_bytes = 64;

template <std::size_t Size>
using Constant = std::integral_constant<std::size_t, Size>;

// Gives `copy` the size as a constant if it is a common one, which turns memcpy into moves.
template <std::size_t Size = 4, class Copy>
[[gnu::always_inline]] inline void with_constant_size(std::size_t bytes, const Copy& copy) {
  if constexpr (Size > 64) {
    copy(bytes);
  } else if (bytes == Size) {
    copy(Constant<Size>());
  } else {
    with_constant_size<Size + (Size < 24 ? 4 : 8)>(bytes, copy);
  }
}

// Copies `count` entries, each from source(i) to target(i). Small ones go in batches, with all
// loads before any store: a load that follows a store to a computed address may wait for it.
template <class Size, class Source, class Target>
void copy_entries(std::size_t count, Size bytes, Source source, Target target) {
  std::size_t i = 0;
  if constexpr (std::is_same_v<Size, Constant<4>> || std::is_same_v<Size, Constant<8>>) {
    constexpr std::size_t batch = 8;
    for (; i + batch <= count; i += batch) {
      std::array<std::conditional_t<Size() == 4, float, double>, batch> values;
      std::array<std::byte*, batch> places;
#pragma GCC unroll 8
      for (std::size_t j = 0; j < batch; ++j) {
        std::memcpy(&values[j], source(i + j), bytes);
        places[j] = target(i + j);
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < batch; ++j) std::memcpy(places[j], &values[j], bytes);
    }
  }
  for (; i < count; ++i) std::memcpy(target(i), source(i), bytes);
}

}  // namespace

Selection::Selection(std::vector<int> indices) : indices_(std::move(indices)) {
  std::vector<Run> runs;
  for (const int index : indices_) {
    extent_ = std::max(extent_, static_cast<std::size_t>(index) + 1);
    if (runs.empty() || index - runs.back().first != runs.back().length) runs.push_back({index, 0});
    ++runs.back().length;
  }
  if (2 * runs.size() <= indices_.size()) runs_ = std::move(runs);
}

inline bool Selection::runs_pay(std::size_t entry_bytes) const {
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
    copy_entries(
        size(), bytes, [=, at = indices_.data()](std::size_t i) { return array + at[i] * bytes; },
        [=](std::size_t i) { return message + i * bytes; });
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
    copy_entries(
        size(), bytes, [=](std::size_t i) { return message + i * bytes; },
        [=, at = indices_.data()](std::size_t i) { return array + at[i] * bytes; });
  });
}

}  // namespace selvage::halo
