#include "watch/path_cache.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>

namespace selvage::watch {
namespace {

constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

}  // namespace

std::atomic<unsigned> libraries_unloaded = 0;

inline std::uint16_t& PathCache::place_of(const Key& key) {
  const std::uint64_t word = (reinterpret_cast<std::uintptr_t>(key.origin) << 17) ^ key.value;
  std::size_t index = word * golden_ratio >> (64 - table_bits);
  while (table_[index] != 0 && entries_[table_[index] - 1].key != key) {
    index = (index + 1) % table_.size();
  }
  return table_[index];
}

[[gnu::no_sanitize_address]] Site& PathCache::find(const char* call, const void* caller,
                                                   SiteMaker make) {
  if (unloaded_ != libraries_unloaded.load(std::memory_order_relaxed)) clear();
  const void* frame = __builtin_frame_address(0);
  Key key{call, reinterpret_cast<std::uintptr_t>(frame) +
                    golden_ratio * reinterpret_cast<std::uintptr_t>(caller)};
  const Entry* entry = nullptr;
  while (const std::uint16_t number = place_of(key)) {
    entry = &entries_[number - 1];
    const Slot* slot = entry->unchecked;
    while (slot != entry->end && *slot->place == slot->value) ++slot;
    if (slot == entry->end) return *entry->site;
    key = {slot, *slot->place};
  }
  Site& site = add(key, entry, call, caller, frame, make);
  asm volatile("");  // a tail call would take this frame off the stack that `add` unwinds
  return site;
}

Site& PathCache::add(const Key& key, const Entry* parent, const char* call, const void* caller,
                     const void* frame, SiteMaker make) {
  ++misses_;
  const int programs_errno = errno;
  const CallStack stack = unwind_call_stack(frame, caller);
  Site& site = make(call, stack.return_addresses);
  // Neither may move, and pages that are not touched cost nothing.
  entries_.reserve(most_entries);
  slots_.reserve(most_slots);
  errno = programs_errno;
  if (entries_.size() == most_entries || slots_.size() + stack.slots.size() > most_slots) {
    clear();
    return site;
  }
  const Slot* begin = slots_.data() + slots_.size();
  const Slot* end = begin + stack.slots.size();
  slots_.insert(slots_.end(), stack.slots.begin(), stack.slots.end());
  const Slot* unchecked =
      parent == nullptr
          ? begin
          : std::mismatch(begin, end, parent->begin, static_cast<const Slot*>(key.origin)).first;
  entries_.push_back({key, unchecked, end, begin, &site});
  place_of(key) = static_cast<std::uint16_t>(entries_.size());
  return site;
}

void PathCache::clear() {
  unloaded_ = libraries_unloaded.load(std::memory_order_relaxed);
  table_.fill(0);
  entries_.clear();
  slots_.clear();
}

}  // namespace selvage::watch

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  static const auto next = reinterpret_cast<decltype(&dlclose)>(dlsym(RTLD_NEXT, "dlclose"));
  const int failure = next(handle);
  ++selvage::watch::libraries_unloaded;
  return failure;
}
