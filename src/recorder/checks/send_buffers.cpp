#include "recorder/checks/send_buffers.hpp"

#include <algorithm>
#include <climits>
#include <string_view>

namespace selvage::watch {
namespace {

// MPI_Pack refuses MPI_BOTTOM, so absolute addresses are counted from here.
const char origin = 0;

// A device's memory is mapped, but only the library can read it.
Mapping mapping_between(std::intptr_t start, std::intptr_t end) {
  if (is_unmapped(start, end - start)) return Mapping::gone;
  const bool readable =
      access_to(start) == Access::allowed && access_to(end - 1) == Access::allowed;
  return readable ? Mapping::whole : Mapping::unknown;
}

// A type may span several allocations, with unmapped memory between them.
Mapping mapping_of(std::intptr_t address, std::int64_t count, MPI_Datatype type) {
  const auto [size, extent, lower, span] = extents_of(type);
  const std::intptr_t start = address + lower + std::min<std::int64_t>(0, (count - 1) * extent);
  const std::intptr_t end =
      address + lower + span + std::max<std::int64_t>(0, (count - 1) * extent);
  if (count == 0 || size == 0) return Mapping::whole;
  const Mapping all = mapping_between(start, end);
  if (all == Mapping::unknown) return all;
  if (all == Mapping::gone && (is_unmapped(start) || is_unmapped(end - 1))) return all;
  const Contents contents(type);
  const int combiner = contents.combiner;
  // Memory with no gap is taken for one allocation, unless the type is a short list of addresses.
  constexpr std::size_t short_list = 32;
  const Mapping unseen = all == Mapping::whole ? all : Mapping::unknown;
  if (count > 1 || (all == Mapping::whole && contents.addresses.size() > short_list)) return unseen;
  if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED) {
    return mapping_of(address, 1, contents.types[0]);
  }
  if (combiner != MPI_COMBINER_STRUCT && combiner != MPI_COMBINER_HINDEXED &&
      combiner != MPI_COMBINER_HINDEXED_BLOCK) {
    return unseen;
  }
  Mapping worst = Mapping::whole;
  for (std::size_t block = 0; block < contents.addresses.size(); ++block) {
    const int length = contents.integers[combiner == MPI_COMBINER_HINDEXED_BLOCK ? 1 : block + 1];
    worst =
        std::max(worst, mapping_of(address + contents.addresses[block], length,
                                   contents.types[combiner == MPI_COMBINER_STRUCT ? block : 0]));
  }
  return worst;
}

}  // namespace

std::unique_ptr<SendBuffer> keep_buffer(const void* address, std::int64_t count,
                                        const Datatype& type) {
  const std::int64_t bytes = count * type.size;
  if (bytes <= 0 || bytes > INT_MAX) return nullptr;
  // The pairs of MPI_MAXLOC have gaps, whose bytes are not the send's.
  const std::string& name = type.signature->name;
  const int length = static_cast<int>(count);
  if (type.signature->predefined && (!type.signature->runs.empty() || !name.ends_with("_INT"))) {
    return std::make_unique<SendBuffer>(SendBuffer{address, length, type.handle, bytes, false});
  }
  const bool absolute = address == MPI_BOTTOM;
  const MPI_Aint displacement = absolute ? -reinterpret_cast<MPI_Aint>(&origin) : 0;
  MPI_Datatype kept{};
  REAL(Type_create_hindexed)(1, &length, &displacement, type.handle, &kept);
  REAL(Type_commit)(&kept);
  return std::make_unique<SendBuffer>(
      SendBuffer{absolute ? &origin : address, 1, kept, bytes, true});
}

void drop_buffer(std::unique_ptr<SendBuffer>& buffer) {
  if (buffer->own_type) REAL(Type_free)(&buffer->type);
  buffer.reset();
}

Mapping mapping_of(const SendBuffer& buffer) {
  const auto address = reinterpret_cast<std::intptr_t>(buffer.address);
  if (buffer.own_type) return mapping_of(address, buffer.count, buffer.type);
  return is_unmapped(address, buffer.bytes) ? Mapping::gone : Mapping::whole;
}

std::uint64_t checksum(const SendBuffer& buffer) {
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.address);
  if (!buffer.own_type) return watch::checksum_of(address, address + buffer.bytes);
  int size = 0;
  int used = 0;
  REAL(Pack_size)(buffer.count, buffer.type, MPI_COMM_SELF, &size);
  std::string packed(size, '\0');
  REAL(Pack)(buffer.address, buffer.count, buffer.type, packed.data(), size, &used, MPI_COMM_SELF);
  return std::hash<std::string>{}(packed);
}

}  // namespace selvage::watch
