#pragma once

#include "recorder/checks/overlap.hpp"
#include "recorder/checks/rules.hpp"

// The checks of arguments that many calls share. They need the lock.
namespace selvage::watch::checks {

// The standard's names for the arguments that describe one buffer.
struct Names {
  const char* buffer;
  const char* count;
  const char* type;
  const char* places = "";
};
inline constexpr Names plain_names{"buf", "count", "datatype"};
inline constexpr Names send_names{"sendbuf", "sendcount", "sendtype", "sdispls"};
inline constexpr Names receive_names{"recvbuf", "recvcount", "recvtype", "rdispls"};

[[gnu::cold]] void note_negative(Inspection& it, const char* argument, std::int64_t value,
                                 int index = -1);
[[gnu::cold]] void note_bad_rank(Inspection& it, const char* argument, int rank, int size);
// For a buffer that is null or MPI_IN_PLACE. False if it has noted a breach.
bool check_special_buffer(Inspection& it, const Data& data, const TypeFacts& type,
                          const Names& names);
// What only --strict asks of a buffer.
void check_memory(Inspection& it, const Region& region, const TypeFacts& type, const Names& names);
// The part of that which suits memory that is only exposed.
void check_allocation(Inspection& it, const Region& region, const TypeFacts& type,
                      const Names& names);
// variable_types.cpp. The second is slow, and needs the first to hold.
bool has_numbers(const TypeFacts& type);
void check_declared_type(Inspection& it, const Region& region, const TypeFacts& type,
                         const Names& names);

// The type of the data; null if there are none, or an argument is invalid.
inline TypeFacts* check_data(Inspection& it, const Data& data, const Names& names) {
  if (data.count <= 0) {
    if (data.count < 0) note_negative(it, names.count, data.count);
    return nullptr;
  }
  TypeFacts* type = check_type(it, names.type, data.type);
  if (type == nullptr || type->size == 0) return nullptr;
  const bool special = data.buffer == nullptr || data.buffer == MPI_IN_PLACE;
  return !special || check_special_buffer(it, data, *type, names) ? type : nullptr;
}

// The same for a buffer that the call reads or writes, and that holds `copies` times the data.
inline TypeFacts* check_buffer(Inspection& it, const Data& data, const Names& names, bool written,
                               std::int64_t copies = 1) {
  TypeFacts* type = check_data(it, data, names);
  if (type == nullptr) return nullptr;
  const Region& region = it.next_region() =
      region_of(data.buffer, data.count * copies, *type, written);
  if (recorder->strict) check_memory(it, region, *type, names);
  use_next_region(it, names.buffer);
  return type;
}

// Whether the first bytes of two messages surely have different basic types.
bool types_differ(const TypeFacts& a, const TypeFacts& b, std::int64_t bytes);

enum class Combining { reduction, accumulation, fetching };
void check_operation(Inspection& it, MPI_Op op, const TypeFacts& type, Combining combining);

}  // namespace selvage::watch::checks
