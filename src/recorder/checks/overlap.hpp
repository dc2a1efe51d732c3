#pragma once

#include "recorder/checks/facts.hpp"

// Buffers that share bytes. All of it needs the lock.
namespace selvage::watch::checks {

// The count and the type's size must be positive.
inline Region region_of(const void* buffer, std::int64_t count, TypeFacts& type, bool written) {
  const auto address = reinterpret_cast<std::uintptr_t>(buffer);
  const std::uintptr_t first = address + type.first_byte;
  const std::uintptr_t last = first + static_cast<std::uintptr_t>(count - 1) * type.extent;
  const bool solid = type.size == type.span && (count == 1 || type.extent == type.size);
  return {type.extent < 0 ? last : first,
          (type.extent < 0 ? first : last) + type.span,
          address,
          solid ? nullptr : &type,
          count,
          written};
}

// False unless it is sure.
bool interleaved_share_bytes(const Region& a, const Region& b);
inline bool share_bytes(const Region& a, const Region& b) {
  return a.start < b.end && b.start < a.end &&
         ((a.gaps == nullptr && b.gaps == nullptr) || interleaved_share_bytes(a, b));
}
// Whether the region names some byte twice.
bool repeats_bytes(const Region& region);

// Compares a region with those of the open requests.
void check_against_open(Inspection& it, const char* argument, const Region& region);

// The same for the call's next region. It is also compared with the call's other buffer, and kept
// for the call's request.
void use_next_region(Inspection& it, const char* argument);

void note_aliasing(Inspection& it);

// matches.cpp: a receive has been started on a channel that has another open.
void note_crowded_channel(const Request& request);
// Null if none is on the list of open regions.
const Operation* other_receive_on_channel(const Request& request);

}  // namespace selvage::watch::checks
