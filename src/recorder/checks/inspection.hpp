#pragma once

#include <fmt/core.h>

#include <optional>

#include "recorder/intercept/call.hpp"
#include "recorder/record/rule.hpp"

namespace selvage::watch::checks {

using diagnose::Kind;
using diagnose::Rule;

// The call that a breach involves besides the present one.
struct Other {
  int site = diagnose::no_site;
  const char* role = "";
  int rank = -1;         // if it is another's
  int sender = no_peer;  // see diagnose::Misuse
};

// These need the lock.

inline diagnose::Usage& found() { return recorder->checks.found; }

// Counts a breach. The first at a site is described, and the user is warned of it. Only for that
// one, the result is an index for `breach`, and otherwise -1.
[[gnu::cold]] int note_breach(const Rule& rule, const Site& site, std::int64_t site_calls,
                              const Other& other, fmt::string_view problem,
                              fmt::format_args values);

diagnose::Misuse& breach(int index);
std::vector<diagnose::Misuse> stored_breaches();

// Null if there is none. Unlike the recorder's own look-up, it makes none.
const Channel* channel_in(const Channels& channels, int peer, int tag);

// threads.cpp
void begin_threads();
[[gnu::cold]] void check_thread(Inspection& it);

// placement.cpp
void begin_placement();
diagnose::RankList bound_cores();
int count_busy_threads();

// windows.cpp
std::vector<diagnose::WindowUse> stored_windows();

// The checks of one call, before the library sees it.
class Inspection {
 public:
  explicit Inspection(const Call& call) : call_(call) {}
  ~Inspection() {
    if (locals.inspection == this) locals.inspection = nullptr;
  }
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  // Takes the lock until `end`. A check that reads only its arguments does without.
  void hold() {
    if (!lock_) lock_.emplace();
  }
  void hold_to_move_data() {
    hold();
    State& state = recorder->checks;
    state.moment += persistent ? 0 : 1;
    if (state.moment >= state.next_exchange || recorder->now() >= state.next_exchange_time)
      exchange_notes_soon();
  }
  void exchange_notes_soon() { due_ = exchanges_ = true; }
  void warn_soon() { due_ = due_ || recorder->alerts; }
  // Gives the warnings that are due: the library may be about to end the job.
  [[gnu::always_inline]] void end() {
    const State& state = recorder->checks;
    if (state.threads_are_limited && !suits_any_thread &&
        state.sole_thread.load(std::memory_order_relaxed) != &locals) {
      check_thread(*this);
    }
    lock_.reset();
    if (due_) attend();
  }

  const char* name() const { return call_.name(); }
  // Where the program keeps the request that is the call's first argument.
  const void* variable(const MPI_Request* request) const { return call_.variable(0, request); }
  const void* last_variable(const void* argument) const { return call_.new_variable(argument); }
  Site& site() {
    hold();
    return call_.find_site();
  }

  template <class... Values>
  void breaks(const Rule& rule, fmt::format_string<const Values&...> problem, Values... values) {
    note(rule, {}, problem, fmt::make_format_args(values...));
  }
  // "{{other}}" in the problem stands for the other call.
  template <class... Values>
  void breaks(const Rule& rule, const Other& other, fmt::format_string<const Values&...> problem,
              Values... values) {
    note(rule, other, problem, fmt::make_format_args(values...));
  }

  // What the call's request, if it makes one, takes over. Only the first `regions` are set.
  std::array<Region, 2> buffers;
  int regions = 0;
  Region& next_region() { return buffers[regions]; }  // built in place, since a copy would stall
  bool persistent = false;
  bool suits_any_thread = false;
  bool has_buffers = false;      // see pending.hpp
  bool has_wild_handle = false;  // about which the library must not be asked

 private:
  [[gnu::cold]] void note(const Rule& rule, const Other& other, fmt::string_view problem,
                          fmt::format_args values);
  void attend() const;

  const Call& call_;
  std::optional<Lock> lock_;
  bool due_ = false;
  bool exchanges_ = false;
};

}  // namespace selvage::watch::checks
