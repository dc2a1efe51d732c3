#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "recorder/process/memory.hpp"

namespace selvage::watch::checks {

struct TypeFacts;
struct Pile;

// The memory that one buffer argument stands for.
struct Region {
  std::uintptr_t start;  // of all its bytes
  std::uintptr_t end;
  std::uintptr_t address;
  TypeFacts* gaps;          // its type, if that leaves some of those bytes out
  std::int64_t count : 63;  // packed, since each open request keeps two regions
  bool written : 1;
};

// Of its start only, which keeps the cost of a call bounded. 0 if that cannot be read.
inline std::uint64_t checksum_of(const Region& region) {
  return watch::checksum_of(region.start, std::min(region.end, region.start + (1 << 16)));
}

// What the checks keep with a request.
struct Holdings {
  std::array<Region, 2> regions{};
  std::array<std::int16_t, 2> places{-1, -1};  // in the lists of open regions
  int count = 0;
  Pile* pile = nullptr;  // if it is persistent
};

}  // namespace selvage::watch::checks
