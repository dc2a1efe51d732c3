#include "recorder/timers/traffic.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "recorder/state/datatypes.hpp"

namespace selvage::watch::profile {
namespace {

using diagnose::Direction;

constexpr std::size_t most_streams = 16384;
constexpr std::size_t samples_per_stream = 24;
constexpr std::size_t most_samples_per_stream = 5 * samples_per_stream;
// Beyond this many in all, a stream gets only the fewest.
constexpr std::size_t most_samples = 12288;
constexpr std::size_t fewest_samples = 2;

std::size_t size_bin(std::int64_t bytes) {
  return std::bit_width(static_cast<std::uint64_t>(bytes));
}

// The bytes that lie together in a type with gaps. For irregular ones, those of a double.
std::int64_t block_of(MPI_Datatype type, std::int64_t size) {
  const Contents contents(type);
  const std::vector<int>& given = contents.integers;
  if ((contents.combiner == MPI_COMBINER_VECTOR || contents.combiner == MPI_COMBINER_HVECTOR ||
       contents.combiner == MPI_COMBINER_INDEXED || contents.combiner == MPI_COMBINER_HINDEXED ||
       contents.combiner == MPI_COMBINER_INDEXED_BLOCK) &&
      !given.empty() && given[0] > 0) {
    return size / given[0];
  }
  if (contents.combiner != MPI_COMBINER_SUBARRAY) return sizeof(double);
  const int dimensions = given[0];
  bool together = true;
  for (int nth = 0; nth < dimensions; ++nth) {
    const int axis = given.back() == MPI_ORDER_C ? dimensions - 1 - nth : nth;
    const int part = given[1 + dimensions + axis];
    if (!together) size /= std::max(part, 1);
    together = together && part == given[1 + axis];
  }
  return size;
}

void describe_layout(diagnose::Stream& stream, MPI_Datatype type) {
  const auto [size, stride, lowest, extent] = extents_of(type);
  if (size <= 0 || extent <= size) return;
  const std::int64_t block = std::max<std::int64_t>(block_of(type, size), 1);
  if (size / block < 2) return;
  stream.block = block;
  stream.stride = (extent - block) / (size / block - 1);
}

// Whether the samples span several exchanges. One may have many messages for the same peer.
bool show_repeats(const std::vector<diagnose::MessageSample>& samples) {
  constexpr int enough_pauses = 4;
  int pauses = 0;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const diagnose::MessageSample& last = samples[i - 1];
    const bool overlap = last.completed == 0 || last.completed >= samples[i].started;
    const auto work = static_cast<double>(samples[i].work_at_start - last.work_at_start);
    pauses +=
        !overlap && work > diagnose::packing_time(2 * static_cast<double>(last.bytes)) ? 1 : 0;
  }
  return pauses >= enough_pauses;
}

// MPI matches the nth send on a channel with its nth receive.
std::uint64_t match_of(const Operation& message) {
  if (message.ordinal <= 0 || message.wildcard()) return 0;
  const int tag = message.role == Role::collective ? any_tag : message.tag;
  return mix(mix(message.communicator->id, tag), message.ordinal) >> 24;
}

}  // namespace

inline bool Traffic::wants_sample(const diagnose::Stream& stream) const {
  const std::size_t taken = stream.samples.size();
  if (std::cmp_greater(stream.count, taken + 1) || taken == most_samples_per_stream) return false;
  if (samples_ >= most_samples) return taken < fewest_samples;
  return taken % samples_per_stream != 0 || !show_repeats(stream.samples);
}

inline diagnose::Stream* Traffic::stream_of(const Operation& message, Direction direction) {
  const std::uint64_t key = static_cast<std::uint64_t>(message.site->index) << 34 |
                            static_cast<std::uint64_t>(direction) << 32 |
                            static_cast<std::uint32_t>(message.peer);
  auto& [recent_key, recent] = recent_[(key * 0x9e3779b97f4a7c15 >> 40) % recent_.size()];
  if (recent == nullptr || recent_key != key) [[unlikely]] {
    recent_key = key;
    recent = find_or_add(key, message, direction);
  }
  return recent;
}

diagnose::Stream* Traffic::find_or_add(std::uint64_t key, const Operation& message,
                                       Direction direction) {
  if (const auto found = streams_.find(key); found != streams_.end()) return &found->second;
  if (streams_.size() == most_streams) {
    overflowed_ = true;
    return nullptr;
  }
  diagnose::Stream& added = streams_[key] = {.site = message.site->index,
                                             .direction = direction,
                                             .peer = message.peer,
                                             .least_bytes = message.bytes};
  const Site* origin = message.communicator->site;
  added.cartesian = origin != nullptr && std::string_view(origin->call).starts_with("MPI_Cart_");
  // The type of a persistent request may be gone by now.
  if (latest_.type == MPI_Datatype{} || message.has_request) return &added;
  added.buffer = reinterpret_cast<std::uintptr_t>(latest_.buffer);
  if (message.type != nullptr && !message.type->predefined) describe_layout(added, latest_.type);
  return &added;
}

void Traffic::start(const Operation& message, Direction direction, Moment now, bool open) {
  if (direction != Direction::receive) ++sizes_[size_bin(message.bytes)];
  diagnose::Stream* stream = stream_of(message, direction);
  latest_ = {};
  if (stream == nullptr) return;
  ++stream->count;
  if (direction != Direction::receive) stream->bytes += message.bytes;
  stream->least_bytes = std::min(stream->least_bytes, message.bytes);
  stream->most_bytes = std::max(stream->most_bytes, message.bytes);

  std::vector<diagnose::MessageSample>& samples = stream->samples;
  if (direction == Direction::put || !wants_sample(*stream)) return;
  if (open) open_samples_.emplace(message.serial, OpenSample{stream, samples.size()});
  samples.push_back({now.call, open ? 0 : now.call, message.bytes, now.work, now.work, message.tag,
                     match_of(message)});
  ++samples_;
}

void Traffic::withdraw(const Operation& message, Direction direction) {
  if (direction != Direction::receive) --sizes_[size_bin(message.bytes)];
  if (diagnose::Stream* stream = stream_of(message, direction)) {
    --stream->count;
    if (direction != Direction::receive) stream->bytes -= message.bytes;
  }
}

void Traffic::finish(const Operation& operation, Moment now) {
  if (open_samples_.empty()) return;
  const auto [first, last] = open_samples_.equal_range(operation.serial);
  for (auto open = first; open != last; ++open) {
    diagnose::MessageSample& sample = open->second.stream->samples[open->second.index];
    sample.completed = now.call;
    sample.work_at_end = now.work;
  }
  open_samples_.erase(first, last);
}

void Traffic::store(diagnose::Timings& timings) const {
  for (const auto& [key, stream] : streams_) {
    if (stream.count > 0) timings.streams.push_back(stream);
  }
  timings.sizes.assign(sizes_.begin(), sizes_.end());
  while (!timings.sizes.empty() && timings.sizes.back() == 0) timings.sizes.pop_back();
  timings.overflowed = timings.overflowed || overflowed_;
}

}  // namespace selvage::watch::profile
