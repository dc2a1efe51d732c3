#include <strings.h>

#include <cerrno>
#include <ctime>
#include <utility>

#include "recorder/checks/allocations.hpp"
#include "recorder/checks/arguments.hpp"
#include "recorder/checks/pending.hpp"
#include "recorder/checks/rules.hpp"
#include "recorder/process/memory.hpp"
#include "recorder/process/tasks.hpp"

// With --strict, compares a buffer's count and type with the memory that it lies in.
namespace selvage::watch::checks {

struct Looks {
  double seconds = 0;
  std::array<std::uint64_t, 4096> seen{};       // hashes of the buffers
  std::array<std::uint8_t, 4096> types_seen{};  // how often, by site and type
};

namespace {

constexpr Rule too_short{
    Kind::invalid_argument, "A buffer must hold all the elements that its count and type say.",
    "Compare the count and the datatype with the array's declaration. A count is in elements, and "
    "the receive buffer of a gather holds one part for each rank."};
constexpr Rule short_status{Kind::invalid_argument,
                            "MPI writes a whole status, over whatever lies beside the variable.",
                            "Declare it as `integer status(MPI_STATUS_SIZE)`, with one more "
                            "dimension for several requests, "
                            "or as MPI_Status; or pass MPI_STATUS_IGNORE or MPI_STATUSES_IGNORE."};
constexpr Rule freed{
    Kind::invalid_argument, "A buffer must be allocated while MPI uses it.",
    "Look for a pointer that was never set, or was kept while its array was freed or resized."};
constexpr Rule stray_block{Kind::invalid_argument,
                           "A type's displacements count from the buffer's address.",
                           "Subtract the address of the buffer from each, or pass MPI_BOTTOM with "
                           "a type that holds addresses."};
constexpr Rule repeated_bytes{Kind::invalid_argument,
                              "A type that is received into must not name a byte twice.",
                              "Look at the type's strides, displacements and extent."};

// Types with displacements in bytes or from a list may join separate allocations.
bool lies_in_one_array(MPI_Datatype type) {
  const Contents contents(type);
  if (contents.types.empty()) return parts_of(type) == 0;
  const int combiner = contents.combiner;
  return (combiner == MPI_COMBINER_CONTIGUOUS || combiner == MPI_COMBINER_VECTOR ||
          combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_RESIZED ||
          combiner == MPI_COMBINER_DUP) &&
         lies_in_one_array(contents.types[0]);
}

// A thread that changes the heap meanwhile may mislead one look, but hardly two.
std::optional<Allocation> allocation_of(const Region& region) {
  std::optional<Allocation> block = heap_allocation_at(region.start, false);
  if (!block) return variable_at(region.start);
  if (!block->freed && region.end <= block->end) return block;
  std::optional<Allocation> again = heap_allocation_at(region.start, true);
  return again && again->end == block->end && again->freed == block->freed ? again : std::nullopt;
}

std::string room_in(const Allocation& allocation, const Region& region) {
  const std::uintptr_t bytes = allocation.end - allocation.start;
  const std::string whole =
      allocation.name.empty()
          ? fmt::format("an allocation of about {} bytes ({} with padding)", bytes & ~15UL, bytes)
          : fmt::format("the variable {}, of {} bytes", allocation.name, bytes);
  return region.start == allocation.start
             ? whole
             : fmt::format("{} bytes into {}", region.start - allocation.start, whole);
}

// Even a type that joins allocations has no business with the allocator's words between them.
bool runs_over_end(const Region& region, const Allocation& block) {
  const Region beyond{block.end, block.end + sizeof(void*), block.end, nullptr, 1, false};
  return block.name.empty() && !block.freed && share_bytes(region, beyond);
}

// Of a type that may join allocations, only its ends are looked at.
void check_ends(Inspection& it, const Region& region, const Names& names) {
  const Layout* layout = layout_of(*region.gaps);
  if (layout == nullptr || layout->blocks.empty()) return;
  for (const std::int64_t place : {layout->blocks.front().start, layout->blocks.back().end - 1}) {
    if (!is_unmapped(region.address + place)) continue;
    return it.breaks(stray_block, "{} names byte {} of {}, where no memory is allocated",
                     names.type, place, names.buffer);
  }
}

// False if it has noted a breach.
bool check_size(Inspection& it, const Region& region, const TypeFacts& type, const Names& names) {
  const std::optional<Allocation> allocation = allocation_of(region);
  if (region.gaps != nullptr && !lies_in_one_array(type.handle) &&
      !(allocation && runs_over_end(region, *allocation))) {
    return check_ends(it, region, names), true;
  }
  const std::uintptr_t bytes = region.end - region.start;

  if (allocation ? allocation->freed : is_unmapped(region.start))
    return it.breaks(freed, "{} lies in memory that is not allocated", names.buffer), false;
  if (!allocation) {
    // A device's memory cannot be read at either end.
    if (access_to(region.start) != Access::allowed || access_to(region.end - 1) != Access::denied)
      return true;
    it.breaks(too_short, "{} of {} take {} bytes, and the memory at {} ends before that",
              region.count, type.name, bytes, names.buffer);
    return false;
  }
  if (region.end <= (allocation->sure ? allocation->end : allocation->next_start)) return true;
  it.breaks(too_short, "{} of {} take {} bytes, and {} is {}", region.count, type.name, bytes,
            names.buffer, room_in(*allocation, region));
  return false;
}

// Of this thread and the worker.
double processor_seconds() {
  double seconds = 0;
  for (const clockid_t clock :
       {clockid_t{CLOCK_THREAD_CPUTIME_ID}, clock_of(recorder->worker.task(), false)}) {
    timespec time{};
    clock_gettime(clock, &time);
    seconds += static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }
  return seconds;
}

// A look may take milliseconds, so together they get a share of the time.
double time_budget() { return 1 + recorder->now() / 50; }

template <class Look>
void take_look(Look&& look) {
  const double start = processor_seconds();
  const int programs_errno = errno;
  look();
  errno = programs_errno;
  recorder->checks.looks->seconds += processor_seconds() - start;
}

}  // namespace

bool is_seen_to_be_freed(std::uintptr_t address) {
  bool result = false;
  if (recorder->checks.looks->seconds <= time_budget())
    take_look([&] { result = is_freed(address); });
  return result;
}

void check_room_for_statuses(Inspection& it, const MPI_Status* statuses, int count) {
  if (statuses == MPI_STATUS_IGNORE || statuses == nullptr || count < 1) return;
  const auto start = reinterpret_cast<std::uintptr_t>(it.last_variable(statuses));
  const std::uintptr_t end = start + count * sizeof(MPI_Status);
  const std::uint64_t key = mix(mix(it.site().index, start), end);
  Looks& looks = *recorder->checks.looks;
  if (std::exchange(looks.seen[key % looks.seen.size()], key) == key ||
      looks.seconds > time_budget())
    return;
  take_look([&] {
    const Region region{start, end, start, nullptr, count, true};
    const std::optional<Allocation> variable = allocation_of(region);
    if (!variable || variable->freed) return;
    // No temporary stands for one status. Fortran's MPI_STATUSES_IGNORE is the library's variable.
    const bool sure = variable->sure || count == 1;
    if (end <= (sure ? variable->end : variable->next_start) ||
        (variable->next_start == 0 && strncasecmp(variable->name.c_str(), "mpi", 3) == 0))
      return;
    it.breaks(short_status, "the status takes {} bytes, and it is {}", end - start,
              room_in(*variable, region));
  });
}

void check_memory(Inspection& it, const Region& region, const TypeFacts& type, const Names& names) {
  check_allocation(it, region, type, names);
  use_buffer(it, names.buffer, region, type);
}

// Each buffer gets one look.
void check_allocation(Inspection& it, const Region& region, const TypeFacts& type,
                      const Names& names) {
  auto& seen = recorder->checks.looks->seen;
  if (region.written && repeats_bytes(region))
    it.breaks(repeated_bytes, "the elements of {} in {} overlap", names.type, names.buffer);
  const std::uint64_t buffer =
      mix(mix(mix(it.site().index, type.serial), region.start), region.end);
  if (std::exchange(seen[buffer % seen.size()], buffer) == buffer) return;
  if (recorder->checks.looks->seconds > 2 * time_budget() ||
      (recorder->checks.looks->seconds > time_budget() &&
       !may_begin_shorter_block(region.start, region.end - region.start))) {
    return;
  }
  constexpr int looks_at_types = 4;
  auto& counts = recorder->checks.looks->types_seen;
  std::uint8_t& looks = counts[mix(it.site().index, type.serial) % counts.size()];
  take_look([&] {
    if (!check_size(it, region, type, names) || !has_numbers(type) || looks == looks_at_types)
      return;
    ++looks;
    check_declared_type(it, region, type, names);
  });
}

}  // namespace selvage::watch::checks
