#pragma once

#include <array>
#include <map>

#include "recorder/state/state.hpp"

namespace selvage::watch {

struct Datatype {
  MPI_Datatype handle{};
  std::int64_t size = 0;
  const TypeSignature* signature = nullptr;
};

// What MPI says of datatypes, remembered, since the watchdog may not ask.
class Datatypes {
 public:
  // Derived types are taken apart only in strict mode.
  const Datatype& describe(MPI_Datatype handle, bool strict) {
    Datatype& cached = cache_[slot(handle)];
    if (cached.handle != handle || cached.signature == nullptr) cached = look_up(handle, strict);
    return cached;
  }
  void forget(MPI_Datatype handle) { cache_[slot(handle)] = {}; }
  void forget_all() { cache_.fill({}); }

 private:
  static constexpr std::size_t slots = 512;
  static std::size_t slot(MPI_Datatype handle) { return scatter(handle, slots); }
  [[gnu::cold]] Datatype look_up(MPI_Datatype handle, bool strict);

  std::array<Datatype, slots> cache_{};
  std::map<std::uint64_t, TypeSignature> signatures_;
  TypeSignature unknown_{"an unrecorded type", {}};
};

// The same for a send and a receive that agree, whatever types they use. It covers the start of a
// message only, and of a single basic type not the length, so that a channel has few of them.
std::uint64_t message_hash(const std::vector<TypeSignature::Run>& runs, std::int64_t bytes);

// Counts a message of this many bytes among the channel's signatures. A null type matches any.
void count_signature(Channel& channel, const TypeSignature* type, std::int64_t bytes,
                     std::int64_t ordinal, int site);

// Of one element, in bytes.
struct Extents {
  std::int64_t size = 0;
  std::int64_t extent = 0;
  std::int64_t first_byte = 0;  // the true lower bound
  std::int64_t span = 0;        // the true extent
};
Extents extents_of(MPI_Datatype type);

// The number of types that a type was made from. Needs no lock.
std::int64_t parts_of(MPI_Datatype type);

// The arguments with which a derived type was made. There are none if they cannot be had.
struct Contents {
  explicit Contents(MPI_Datatype type);
  ~Contents();
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  int combiner = MPI_UNDEFINED;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Datatype> types;
};

}  // namespace selvage::watch
