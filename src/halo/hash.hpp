#pragma once

#include <cstdint>
#include <initializer_list>

namespace selvage::halo {

// Chains the finaliser of SplitMix64 over the numbers, so that sums of hashes do not cancel.
constexpr std::uint64_t hash_of(std::initializer_list<std::int64_t> numbers) {
  std::uint64_t hash = 0;
  for (const std::int64_t number : numbers) {
    hash += 0x9e3779b97f4a7c15 + static_cast<std::uint64_t>(number);
    hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
    hash ^= hash >> 31;
  }
  return hash;
}

}  // namespace selvage::halo
