#include <gnu/libc-version.h>
#include <unwind.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <ctime>

#include "recorder/checks/hooks.hpp"
#include "recorder/checks/pending.hpp"
#include "recorder/process/tasks.hpp"
#include "recorder/process/watchpoints.hpp"
#include "recorder/stack/stack_sampler.hpp"
#include "recorder/stack/walker.hpp"

// Finds the instruction that uses a pending buffer. A thread has four watchpoints of eight bytes,
// so they go to the words that have been watched least, and move on from one exchange to the next.
//
// While one is set, the processor copies memory a byte at a time, up to a hundred times slower. So
// all of that time counts as cost, and gets a share of the run.
namespace selvage::watch::checks {
namespace {

constexpr double first_stretch = 0.25;

struct Word {
  std::uintptr_t address = 0;
  int bytes = 0;
};

struct Watch {
  Pending* buffer = nullptr;
  Word word;
  std::uint64_t value = 0;
  int rank = 0;  // the highest gives way first
  int idle_hits = 0;
};

struct ThreadWatches {
  int thread = 0;
  clockid_t clock = 0;
  std::array<Watchpoint, 4> points;
  std::array<Watch, 4> watches;
  // The watchdog reads these, which are readings of the clock. 0 while no watchpoint is set.
  std::atomic<double> since = 0;
  std::atomic<double> deadline = 0;
  std::atomic<bool> cut_short = false;
};

struct SiteWatches {
  int operations = 0;
  std::int64_t changed_at = -1;  // a byte that has changed unwatched, from the buffer's start
};

}  // namespace

struct Touches {
  std::array<ThreadWatches, 4> threads;
  bool refused = false;
  std::uintptr_t last_changed = 0;  // for the sites that are a compiler's copies of another
  double seconds = 0;               // for which a watchpoint has been set
  double stretch =
      first_stretch;  // for which one may stay set; it doubles whenever that was too short
  std::array<std::uint16_t, 4096> words_watched{};  // by site and buffer
  std::unordered_map<int, SiteWatches> sites;
};

namespace {

constexpr double share_of_run = 0.08;
constexpr double head_start = 0.05;
constexpr double reserve_for_new_buffers = 1;
constexpr int words_at_once = 3;
constexpr int most_idle_hits = 24;
constexpr std::size_t most_copied = 1 << 16;

Touches& touches() { return *recorder->checks.touches; }

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

std::uint64_t value_of(Word word) {
  std::uint64_t value = 0;
  read_memory(word.address, &value, word.bytes);
  return value;
}

std::uint16_t& words_watched(const Pending& buffer) {
  auto& counts = touches().words_watched;
  return counts[mix(buffer.site->index, buffer.region.start) % counts.size()];
}

Word word_around(std::uintptr_t address, Addresses block) {
  int bytes = 8;
  while (address / bytes * bytes < block.start || address / bytes * bytes + bytes > block.end)
    bytes /= 2;
  return {address / bytes * bytes, bytes};
}

// The two ends come first and most often, and the golden ratio spreads the rest.
Word nth_word(const Region& region, int nth) {
  constexpr std::int64_t widest_load = 32;
  const double part = nth % 4 < 2 ? nth % 4 : std::fmod(0.5 + (nth - 2) * 0.6180339887, 1);
  const auto among = [&](std::int64_t count) {
    return std::min(static_cast<std::int64_t>(part * static_cast<double>(count)), count - 1);
  };
  Addresses block{region.start, region.end};
  if (region.gaps != nullptr) {
    const Layout* layout = layout_of(*region.gaps);
    if (layout == nullptr || layout->blocks.empty()) return {};
    const std::int64_t each = std::ssize(layout->blocks);
    const std::int64_t blocks = region.count * each;
    // To reach what lies in narrow gaps, a vectorised loop may load the blocks too.
    const auto gaps =
        static_cast<std::int64_t>(region.end - region.start) - region.count * region.gaps->size;
    if (region.written && gaps < widest_load * (blocks - 1)) return {};
    const std::int64_t index = among(blocks);
    const std::uintptr_t element = region.address + index / each * region.gaps->extent;
    const Layout::Block& chosen = layout->blocks[index % each];
    block = {element + chosen.start, element + chosen.end};
  }
  return word_around(block.start + among(static_cast<std::int64_t>(block.end - block.start)),
                     block);
}

void release(ThreadWatches& own, std::size_t index) {
  own.points[index].clear();
  own.watches[index] = {};
}

// Charges the time so far.
void settle(ThreadWatches& own) {
  if (own.since == 0) return;
  const double now = seconds_on(own.clock);
  const bool cut_short = own.cut_short.exchange(false);
  touches().seconds += std::max((cut_short ? own.deadline.load() : now) - own.since, 0.0);
  if (cut_short) touches().stretch *= 2;
  bool any = false;
  for (Watch& one : own.watches) {
    if (cut_short) one = {};
    any = any || one.buffer != nullptr;
  }
  own.since = any ? now : 0;
}

void* function_at(std::uintptr_t return_address) {
  return _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(return_address));
}

bool share_module(std::uintptr_t address, const void* other) {
  const Modules::Loaded* module = recorder->modules.at(reinterpret_cast<std::uintptr_t>(other));
  return module != nullptr && Addresses{module->start, module->end}.has(address);
}

// The C library's other string functions read past the ends of their arguments. The entry of each
// of these two may be a short function, which jumps into the next.
bool is_exact(std::uintptr_t after) {
  if (!share_module(after, gnu_get_libc_version())) return true;
  constexpr std::uintptr_t into_next = 256;
  const auto is_in = [&](auto* function) {
    const auto entry = reinterpret_cast<std::uintptr_t>(function);
    return function_at(after) == function_at(entry + 1) ||
           function_at(after) == function_at(entry + into_next);
  };
  return is_in(&memmove) || is_in(&memset);
}

// `if (done) x = buffer` may become a load and a conditional move, if the load cannot fault.
bool may_be_speculative(const Watch& hit) {
  constexpr std::uintptr_t near = 16;
  const Pending& buffer = *hit.buffer;
  const std::uintptr_t address = hit.word.address;
  return buffer.request != nullptr && buffer.request->poller != nullptr &&
         (address < buffer.region.start + near || address + near >= buffer.region.end) &&
         (own_stack().has(address) || recorder->modules.at(address) != nullptr);
}

// From the instruction that the signal follows. Empty inside a call to MPI that is not recorded,
// which may make progress, unless it is one that only copies its arguments.
std::vector<std::uintptr_t> interrupted_path() {
  std::vector<std::uintptr_t> path;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* list) {
        auto& addresses = *static_cast<std::vector<std::uintptr_t>*>(list);
        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        if (address != 0 && (interrupted != 0 || !addresses.empty())) addresses.push_back(address);
        return addresses.size() < most_frames_kept ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &path);
  const auto entry = std::find_if(path.rbegin(), path.rend(), [](std::uintptr_t address) {
    return is_in_recorder(address) ||
           share_module(address, reinterpret_cast<const void*>(REAL(Unpack)));
  });
  if (entry != path.rend() && function_at(*entry) != reinterpret_cast<void*>(REAL(Unpack)) &&
      function_at(*entry) != reinterpret_cast<void*>(REAL(Pack)))
    path.clear();
  return path;
}

bool judge(Watch& hit, const ucontext_t& context) {
  const Registers registers(context);
  const std::uintptr_t after = registers.program_counter;
  // A signal that was blocked comes at the end of a system call.
  constexpr std::uint64_t system_call = 0x050f;
  if (value_of({after - 2, 2}) == system_call) return false;
  if (hit.buffer->region.written ? !is_exact(after) || may_be_speculative(hit)
                                 : value_of(hit.word) == hit.value)
    return false;
  const std::vector<std::uintptr_t> path = interrupted_path();
  if (path.empty()) return false;
  touches().sites[hit.buffer->site->index].changed_at = -1;
  touches().last_changed = 0;
  note_touch(*hit.buffer, path,
             reinterpret_cast<const void*>(registers.general[stack_pointer_register]));
  return true;
}

// The instruction is the program's own, so it may do all that a call to MPI may.
void on_hit(int descriptor, const ucontext_t& context) {
  for (ThreadWatches& own : touches().threads) {
    for (std::size_t index = 0; index < own.points.size(); ++index) {
      if (own.points[index].descriptor != descriptor) continue;
      Watch& hit = own.watches[index];
      if (recording() && locals.locks_held == 0) {
        const Lock lock;
        if (hit.buffer == nullptr || judge(hit, context)) return;
      }
      if (++hit.idle_hits > most_idle_hits) own.points[index].clear();
    }
  }
}

void refuse(std::string reason) {
  touches().refused = true;
  found().no_watchpoints = std::move(reason);
}

ThreadWatches* own_watches() {
  if (touches().refused) return nullptr;
  const int id = recorder->thread().id;
  for (ThreadWatches& own : touches().threads) {
    if (own.thread == id) return own.clock != 0 ? &own : nullptr;
    if (own.thread != 0) continue;
    own.thread = id;
    const int programs_errno = errno;
    std::string failure = recorder->checks.watchpoint_signal->open(own.points);
    errno = programs_errno;
    if (failure.empty()) return own.clock = clock_of(own_task(), false), &own;
    if (&own == touches().threads.data()) refuse(std::move(failure));
    break;
  }
  return nullptr;
}

// False if the others are all better placed.
bool place(ThreadWatches& own, Pending& buffer, Word word, int rank) {
  std::size_t worst = 0;
  const auto rank_of = [&](std::size_t index) {
    return own.watches[index].buffer != nullptr ? own.watches[index].rank : INT_MAX;
  };
  for (std::size_t index = 0; index < own.points.size() && own.points[index].descriptor >= 0;
       ++index) {
    if (own.watches[index].word.address == word.address) return true;
    if (rank_of(index) > rank_of(worst)) worst = index;
  }
  if (rank_of(worst) <= rank) return false;
  own.watches[worst] = {&buffer, word, buffer.region.written ? 0 : value_of(word), rank};
  if (!own.points[worst].set(word.address, word.bytes, buffer.region.written)) release(own, worst);
  return buffer.watched = true;
}

void find_change(Pending& buffer) {
  std::string now(buffer.before.size(), '\0');
  if (read_memory(buffer.region.start, now.data(), now.size()) == Access::allowed &&
      now != buffer.before) {
    const std::int64_t at =
        std::mismatch(now.begin(), now.end(), buffer.before.begin()).first - now.begin();
    touches().sites[buffer.site->index].changed_at = at;
    touches().last_changed = buffer.region.start + at;
  }
  buffer.before.clear();
}

}  // namespace

void begin_touches() {
  touches();
  recorder->checks.watchpoint_signal->handler = on_hit;
  // The handler cannot ask the loader for these.
  REAL(Pack);
  REAL(Unpack);
}

bool has_watchpoints() {
  own_watches();
  return !touches().refused;
}

void watch(Pending& buffer) {
  constexpr int new_operations = 64;
  const Region& region = buffer.region;
  SiteWatches& site = touches().sites[buffer.site->index];
  const int watched = words_watched(buffer);
  const std::uintptr_t changed =
      site.changed_at >= 0 ? region.start + site.changed_at : touches().last_changed;
  const bool has_changed = !region.written && changed >= region.start && changed < region.end;
  const bool is_new = has_changed || (watched < 4 && site.operations < new_operations);
  const double credit = head_start + share_of_run * recorder->now() - touches().seconds;
  const double allowed = std::min(touches().stretch, credit + reserve_for_new_buffers);
  // After a stretch that was too short, time is saved up for a longer one.
  if (allowed <= 0 || (!is_new && credit < touches().stretch - first_stretch)) return;
  ThreadWatches* own = own_watches();
  if (own == nullptr) return;
  const int programs_errno = errno;
  if (recorder->checks.watchpoint_signal->arrives()) {
    settle(*own);
    const double start = seconds_on(own->clock);
    if (has_changed) place(*own, buffer, word_around(changed, {region.start, region.end}), -1);
    // A checksum looks after what is only read, so the others come first.
    for (int nth = 0; nth < words_at_once; ++nth) {
      const Word word = nth_word(region, watched + nth);
      if (word.bytes == 0 || buffer.own_part.has(word.address)) continue;
      if (!place(*own, buffer, word, 2 * (watched + nth) + (region.written ? 0 : 1))) break;
    }
    if (buffer.watched) {
      own->deadline = start + allowed;
      if (own->since == 0) own->since = start;
    }
    if (!region.written && region.gaps == nullptr && (is_new || site.operations % 16 == 0)) {
      buffer.before.resize(std::min<std::size_t>(region.end - region.start, most_copied));
      read_memory(region.start, buffer.before.data(), buffer.before.size());
    }
    ++site.operations;
  } else if (own == touches().threads.data()) {
    refuse("the program handles or blocks their signal");
  }
  errno = programs_errno;
}

void unwatch(Pending& buffer, bool complete) {
  if (!buffer.region.written && !buffer.before.empty()) {
    complete ? find_change(buffer) : buffer.before.clear();
  }
  if (!std::exchange(buffer.watched, false)) return;
  const int programs_errno = errno;
  for (ThreadWatches& own : touches().threads) {
    int held = 0;
    for (std::size_t index = 0; index < own.watches.size(); ++index) {
      if (own.watches[index].buffer != &buffer) continue;
      release(own, index);
      ++held;
    }
    // After a fault the count moves on too, so that other buffers get their turn.
    std::uint16_t& count = words_watched(buffer);
    if (held > 0) count = static_cast<std::uint16_t>(count + held < 60000 ? count + held : 4);
    if (held > 0) settle(own);
  }
  errno = programs_errno;
}

void limit_watchpoints() {
  for (ThreadWatches& own : touches().threads) {
    if (own.since == 0 || own.cut_short || seconds_on(own.clock) < own.deadline) continue;
    for (const Watchpoint& point : own.points) point.clear();
    own.cut_short = true;
  }
}

}  // namespace selvage::watch::checks
