#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "watch/call_stack.hpp"

namespace selvage::watch {

struct Site;

// Counts the calls to dlclose, after which an address may mean other code.
extern std::atomic<unsigned> libraries_unloaded;

// Finds a call's site without unwinding. It is a compressed trie over the stack's slots: follow one
// known stack until a slot differs, and then look up the stack that has this other value there.
class PathCache {
 public:
  using SiteMaker = Site& (*)(const char* call, const std::vector<std::uintptr_t>& path);

  // `make` gives the site for a path that is not in the cache.
  [[gnu::noinline]] Site& find(const char* call, const void* caller, SiteMaker make);

  std::int64_t misses() const { return misses_; }

 private:
  // The call, its caller and the stack's depth, or else the slot that differed and the value that
  // it has.
  struct Key {
    const void* origin = nullptr;
    std::uintptr_t value = 0;
    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    const Slot* unchecked = nullptr;  // those before it are shared with the stack that led here
    const Slot* end = nullptr;
    const Slot* begin = nullptr;
    Site* site = nullptr;
  };
  static constexpr int table_bits = 14;
  static constexpr std::size_t most_entries = std::size_t{1} << (table_bits - 1);
  static constexpr std::size_t most_slots = 1 << 17;

  std::uint16_t& place_of(const Key& key);
  [[gnu::noinline]] Site& add(const Key& key, const Entry* parent, const char* call,
                              const void* caller, const void* frame, SiteMaker make);
  void clear();

  std::array<std::uint16_t, std::size_t{1} << table_bits> table_{};  // an entry's index plus one
  std::vector<Entry> entries_;
  std::vector<Slot> slots_;
  unsigned unloaded_ = 0;
  std::int64_t misses_ = 0;
};

}  // namespace selvage::watch
