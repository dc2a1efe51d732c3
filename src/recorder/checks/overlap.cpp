#include "recorder/checks/overlap.hpp"

#include <algorithm>
#include <utility>

#include "recorder/checks/hooks.hpp"
#include "recorder/checks/overlap_verdicts.hpp"
#include "recorder/checks/pending.hpp"

namespace selvage::watch::checks {

// The regions of open requests that are written, or those that are read.
class OpenRegions {
 public:
  struct Entry {
    std::uintptr_t start;
    std::uintptr_t end;
    Request* request;
    int which;
  };

  // Each call looks through the list, so without --strict it is kept short.
  void add(Request& request, int which) {
    if (size_ >= (recorder->strict ? entries_.size() : 64)) return;
    const Region& region = request.holdings.regions[which];
    start_ = size_ == 0 ? region.start : std::min(start_, region.start);
    end_ = std::max(end_, region.end);
    request.holdings.places[which] = static_cast<std::int16_t>(size_);
    entries_[size_++] = {region.start, region.end, &request, which};
  }

  void remove(std::int16_t& place) {
    const Entry& last = entries_[--size_];
    if (place != static_cast<int>(size_)) {
      last.request->holdings.places[last.which] = place;
      entries_[place] = last;
    }
    place = -1;
    if (size_ == 0) end_ = 0;
  }

  bool may_meet(const Region& region) const { return region.start < end_ && start_ < region.end; }

  const Entry* meeting(const Region& region) const {
    if (!may_meet(region)) return nullptr;
    for (const Entry& entry : *this) {
      // A request that shares its handle with others may be one that has been completed.
      if (entry.start < region.end && region.start < entry.end && !entry.request->ambiguous &&
          share_bytes(region, entry.request->holdings.regions[entry.which])) {
        return &entry;
      }
    }
    return nullptr;
  }

  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return entries_.data() + size_; }

 private:
  std::size_t size_ = 0;
  std::uintptr_t start_ = 0;  // around them all
  std::uintptr_t end_ = 0;
  std::array<Entry, 2048> entries_{};
};

struct OpenBuffers {
  OpenRegions written;
  OpenRegions read;
  std::array<std::uint64_t, 4096> answers{};  // to questions about overlaps, in the lowest bit
  std::int64_t cost = 0;                      // of those answers
};

namespace {

constexpr Rule aliased{Kind::invalid_argument,
                       "The send and receive buffers of one call must not overlap.",
                       "Pass MPI_IN_PLACE to a collective, use MPI_Sendrecv_replace, or receive "
                       "into another buffer."};

constexpr std::int64_t most_blocks = 1 << 17;

OpenRegions& being_written() { return recorder->checks.open_buffers->written; }
OpenRegions& being_read() { return recorder->checks.open_buffers->read; }

OpenRegions& list_for(const Region& region) {
  return region.written ? being_written() : being_read();
}

const OpenRegions::Entry* conflict_of(const Region& region) {
  const OpenRegions::Entry* entry = being_written().meeting(region);
  return entry == nullptr && region.written ? being_read().meeting(region) : entry;
}

// Benchmarks send one buffer many times and receive it into one, and no order changes the data.
void note_repeated_send(const Operation& send, const Region& region) {
  constexpr std::size_t most_peers = 256;
  if (being_read().begin() == being_read().end()) return;
  const OpenRegions::Entry& last = being_read().end()[-1];
  if (last.start != region.start || last.end != region.end ||
      last.request->operation.peer != send.peer) {
    return;
  }
  std::vector<int>& peers = found().repeats_to;
  if (peers.size() < most_peers && std::find(peers.begin(), peers.end(), send.peer) == peers.end())
    peers.push_back(send.peer);
}

// Counted from the region's address.
std::optional<Layout> bytes_of(const Region& region) {
  if (region.gaps == nullptr) {
    return Layout{{{static_cast<std::int64_t>(region.start - region.address),
                    static_cast<std::int64_t>(region.end - region.address)}}};
  }
  const Layout* element = layout_of(*region.gaps);
  if (element == nullptr) return std::nullopt;
  return repeat(*element, region.count, region.gaps->extent, most_blocks);
}

std::uint64_t shape_of(const Region& region) {
  return region.gaps != nullptr ? mix(region.gaps->serial, region.count)
                                : mix(0, region.end - region.start);
}

// A halo exchange asks the same questions in every step. `answer` adds its cost, in blocks.
template <class Answer>
bool remembered(std::uint64_t question, Answer&& answer) {
  auto& answers = recorder->checks.open_buffers->answers;
  std::int64_t& cost = recorder->checks.open_buffers->cost;
  std::uint64_t& known = answers[(question >> 1) % answers.size()];
  if (known >> 1 != question >> 1) {
    if (!recorder->strict && cost > 64 * most_blocks + 4 * recorder->checks.moment) return false;
    cost += 64;
    known = (question & ~std::uint64_t{1}) | (answer(cost) ? 1 : 0);
  }
  return (known & 1) != 0;
}

}  // namespace

bool interleaved_share_bytes(const Region& a, const Region& b) {
  return remembered(mix(mix(shape_of(a), shape_of(b)), b.start - a.start), [&](std::int64_t& cost) {
    const std::optional<Layout> first = bytes_of(a);
    const std::optional<Layout> second = first ? bytes_of(b) : std::nullopt;
    cost += (first ? std::ssize(first->blocks) : 0) + (second ? std::ssize(second->blocks) : 0);
    return first && second &&
           intersect(*first, *second, static_cast<std::int64_t>(b.address - a.address));
  });
}

bool repeats_bytes(const Region& region) {
  return region.gaps != nullptr && remembered(shape_of(region), [&](std::int64_t& cost) {
           const std::optional<Layout> bytes = bytes_of(region);
           cost += bytes ? std::ssize(bytes->blocks) : 0;
           return bytes && bytes->repeats;
         });
}

void check_against_open(Inspection& it, const char* argument, const Region& region) {
  if (const OpenRegions::Entry* entry = conflict_of(region))
    judge_overlap(it, argument, region, {*entry->request, entry->which});
}

void note_aliasing(Inspection& it) { it.breaks(aliased, "sendbuf and recvbuf share bytes"); }

void use_next_region(Inspection& it, const char* argument) {
  const Region& region = it.next_region();
  if (!it.persistent &&
      (being_written().may_meet(region) || (region.written && being_read().may_meet(region))))
    check_against_open(it, argument, region);
  if (it.regions == 1 && share_bytes(it.buffers[0], region)) note_aliasing(it);
  ++it.regions;
  locals.inspection = &it;
}

void added(Request& request) {
  Holdings& holdings = request.holdings;
  const Inspection* it = locals.inspection;
  if (it == nullptr) return;
  holdings.count = it->regions;
  for (int which = 0; which < holdings.count; ++which) {
    const Region& region = holdings.regions[which] = it->buffers[which];
    if (region.gaps != nullptr) ++region.gaps->users;
  }
  if (it->persistent)
    holdings.pile =
        &add_to_pile(Object::request, *request.operation.site, Handle::word(request.variable));
}

void opened(Request& request) {
  for (int which = 0; which < request.holdings.count; ++which) {
    const Region& region = request.holdings.regions[which];
    if (const auto* entry =
            request.persistent || recorder->checks.overlaps_seen ? conflict_of(region) : nullptr)
      judge_overlap(request, region, {*entry->request, entry->which});
    if (request.operation.role == Role::send) note_repeated_send(request.operation, region);
    list_for(region).add(request, which);
  }
  const Channel* channel = request.operation.channel;
  if (channel != nullptr && channel->posted - channel->count > 1) note_crowded_channel(request);
  if (recorder->strict) open_buffers(request);
}

const Operation* other_receive_on_channel(const Request& request) {
  for (const OpenRegions::Entry& entry : being_written()) {
    if (entry.request != &request && entry.request->operation.channel == request.operation.channel)
      return &entry.request->operation;
  }
  return nullptr;
}

void forget_regions(Request& request) {
  Holdings& holdings = request.holdings;
  for (int which = 0; which < holdings.count; ++which) {
    if (holdings.places[which] >= 0)
      list_for(holdings.regions[which]).remove(holdings.places[which]);
  }
}

void finished(Request& request, bool seen) {
  if (recorder->checks.overlaps_seen) settle_overlaps(request);
  if (recorder->strict) close_buffers(request, seen);
  forget_regions(request);
}

void removed(Request& request) {
  Holdings& holdings = request.holdings;
  if (!request.finished) finished(request, false);
  for (; holdings.count > 0; --holdings.count) {
    if (TypeFacts* type = holdings.regions[holdings.count - 1].gaps) --type->users;
  }
  if (holdings.pile != nullptr) take_from_pile(*std::exchange(holdings.pile, nullptr));
}

}  // namespace selvage::watch::checks
