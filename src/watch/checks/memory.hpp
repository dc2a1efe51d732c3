#pragma once

#include <cstddef>
#include <cstdint>

// The program's memory, read so that a wild address cannot crash the recorder.
namespace selvage::watch::checks {

enum class Access { allowed, denied, unknown };  // unknown where a sandbox forbids the question

Access read_memory(std::uintptr_t address, void* into, std::size_t bytes);

inline Access access_to(std::uintptr_t address) {
  char byte = 0;
  return read_memory(address, &byte, 1);
}

}  // namespace selvage::watch::checks
