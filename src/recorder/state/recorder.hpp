#pragma once

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <list>
#include <optional>
#include <utility>

#include "recorder/checks/state.hpp"
#include "recorder/process/launcher.hpp"
#include "recorder/runtime/biased_lock.hpp"
#include "recorder/runtime/locals.hpp"
#include "recorder/runtime/threads.hpp"
#include "recorder/stack/path_cache.hpp"
#include "recorder/state/communicators.hpp"
#include "recorder/state/datatypes.hpp"
#include "recorder/state/modules.hpp"
#include "recorder/state/requests.hpp"
#include "recorder/state/transitions.hpp"

namespace selvage::watch {

class Watchdog;
struct StackSampler;
namespace profile {
struct Profiler;
}
namespace values {
struct Tracker;
}

// Set between MPI_Init and MPI_Finalize, unless the program turns the recorder off.
extern std::atomic<bool> active;

inline bool recording() { return active.load(std::memory_order_acquire) && locals.depth == 0; }

// How far MPI_Init has come. The ranks' recorders meet once the library's own call has returned.
enum class Phase { before_init, in_init, meeting, running };

// All that this rank remembers. Hold a Lock to use any member that is not atomic, or set for good
// in MPI_Init.
struct Recorder {
  Recorder();

  pid_t process = getpid();  // its forked children are not ranks
  const Launcher launcher;
  std::atomic<Phase> phase = Phase::before_init;
  MPI_Comm own_comm{};
  std::string job;
  int rank = 0;
  int size = 0;
  int tag_limit = 0;
  int thread_level = 0;
  bool strict = false;
  diagnose::Ending ending = diagnose::Ending::none;

  BiasedLock lock;
  std::atomic<double> clock = 0;  // the watchdog advances it, so no call has to read the time
  std::atomic<std::int64_t> step = -1;
  std::atomic<int> stage = -1;
  std::atomic<std::int64_t> progress = 0;  // completed operations; only its changes matter

  std::int64_t serial = 0;
  std::int64_t open_requests = 0;
  bool cancels = false;      // the program has cancelled something
  bool alerts = false;       // some are due
  std::string unknown_call;  // a sign that the program makes calls which are not recorded
  PollStreak poll_streak;

  Worker worker;
  Watchdog* watchdog = nullptr;
  StackSampler* stack_sampler = nullptr;
  profile::Profiler* profiler = nullptr;  // with --profile
  values::Tracker* tracker = nullptr;     // with --values or --strict
  std::atomic<struct Signals*> signals = nullptr;
  struct Interpreter* python = nullptr;
  Part<struct Alerts> raised_alerts;
  checks::State checks;

  pid_t main_task = 0;               // that called MPI_Init
  std::vector<pid_t> library_tasks;  // the threads that MPI_Init started, and the recorder's
  MPI_Errhandler fatal_handler{};    // these stand in for MPI_ERRORS_ARE_FATAL
  MPI_Errhandler fatal_window_handler{};
  class Call* finalising = nullptr;
  std::optional<std::string> final_findings;  // of the job, as list() gives them

  Modules modules;
  std::deque<Site> sites;
  std::vector<Site*> unwaited_sites;
  Site* fullest_site = nullptr;         // when room was last made for a request
  std::int64_t next_look_for_pile = 0;  // a number of open requests
  std::list<Thread> threads;
  Communicators communicators;
  Datatypes datatypes;
  RequestTable requests;

  // Every event passes through the ring. Strict mode also keeps those that follow a new call site.
  std::array<diagnose::Event, 512> latest_events;
  std::vector<diagnose::Event> kept_events;
  std::int64_t events = 0;
  std::int64_t keep_until = 1024;

  std::int64_t calls = 0;  // that started a message or a collective
  int last_started = diagnose::no_site;
  std::size_t room_for_transitions = 16384;

  bool profiling() const { return profiler != nullptr; }
  double now() const { return clock.load(std::memory_order_relaxed); }

  // That of the call in progress on this thread.
  Site& site(const char* call, const Origin& origin) { return paths_.find(call, origin, site_for); }

  // Adds a call that starts a message or a collective to this rank's sequence.
  void note_start(Site& site) {
    count_transition(site.transitions, last_started, site.index, ++calls, room_for_transitions);
    last_started = site.index;
  }

  Thread& thread() { return locals.thread != nullptr ? *locals.thread : add_thread(); }

  // Needs no lock: a lost increment still changes the count.
  void note_progress() {
    progress.store(progress.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  void note_progress(Thread& thread) {
    note_progress();
    ++thread.progress;
    thread.failed_polls = 0;
    thread.spinning = false;
    poll_streak.end();
  }

  void note(EventKind kind, const Operation& operation);

 private:
  static Site& site_for(const char* call, const std::vector<std::uintptr_t>& path);
  Site& find_or_add(const char* call, diagnose::CallPath path);
  [[gnu::cold]] Thread& add_thread();

  PathCache paths_;
  std::unordered_multimap<std::uint64_t, Site*> sites_by_hash_;
  int threads_seen_ = 0;
  pthread_key_t at_thread_exit_ = 0;
};

// Null in a process that has shown no sign of being a rank. Never destroyed, since threads may
// outlive the program's static objects.
extern Recorder* recorder;

// Held for tens of nanoseconds at a time, and never across a call that may block.
class Lock {
 public:
  Lock() {
    ++locals.locks_held;
    while (!recorder->lock.try_lock()) sched_yield();
    ++locals.depth;
  }
  ~Lock() {
    --locals.depth;
    recorder->lock.unlock();
    --locals.locks_held;
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

diagnose::Operation stored(const Operation& operation);

}  // namespace selvage::watch
