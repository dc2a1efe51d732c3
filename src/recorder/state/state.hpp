#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "recorder/checks/region.hpp"
#include "recorder/intercept/failed_polls.hpp"
#include "recorder/intercept/library.hpp"
#include "recorder/record/record.hpp"
#include "recorder/timers/hooks.hpp"

// The recorder's working forms of what diagnose/record.hpp describes.
namespace selvage::watch {

using diagnose::any_peer;
using diagnose::any_tag;
using diagnose::EventKind;
using diagnose::no_peer;
using diagnose::Role;

// Folds a value into a hash that is the same on every rank.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = ((hash + 1) * 0x9e3779b97f4a7c15 + value) * 0xd6e8feb86659fd93;
  return hash ^ (hash >> 32);
}

// A handle's place in a table whose size is a power of two.
template <class Handle>
std::size_t scatter(Handle handle, std::size_t places) {
  return std::hash<Handle>{}(handle)*0x9e3779b97f4a7c15 >> (64 - std::countr_zero(places));
}

struct Request;

struct Site {
  const char* call = nullptr;
  std::uint64_t call_hash = 0;
  diagnose::CallPath path;
  int index = 0;
  std::int64_t calls = 0;         // but for the repeats of a failed poll
  std::int64_t counted_call = 0;  // one call may start several messages
  double last_call = 0;
  std::vector<diagnose::Transition> transitions;  // that lead here, among all of this rank's calls
  diagnose::Omission omission;
  bool unwaited = false;  // it has started a request since the last wait
  std::uint64_t last_collective = 0;

  std::int64_t open = 0;
  std::int64_t forgotten = 0;  // of those open, the ones that made room for newer requests
  Request* oldest = nullptr;
  Request* newest = nullptr;

  std::int64_t peak = 0;
  std::int64_t progress_at_peak = 0;
  int rises = 0;  // of the peak, with other operations completed since the one before
  bool piling = false;
};

// The sequence of basic types in one element of a datatype.
struct TypeSignature {
  struct Run {
    std::string name;
    std::uint64_t basic;  // the same for two names of one type
    std::int64_t size;
    std::int64_t count;
  };
  std::string name;
  std::vector<Run> runs;  // empty if it matches any, or is not known
  bool predefined = false;
};

struct Channel : diagnose::Channel {
  Channel() { scattered = false; }

  std::int64_t posted = 0;            // receives that have a place in the channel, complete or not
  int thread = 0;                     // the last to use it
  std::uint64_t earlier_threads = 0;  // a bit for each of the first 64
  int thread_site = diagnose::no_site;
  std::uintptr_t first_buffer = 0;    // of the receives that named their source and tag
  std::uintptr_t first_variable = 0;  // the same, counted from the call's frame
};

using Channels = std::unordered_map<std::uint64_t, Channel>;

constexpr std::uint64_t channel_key(int peer, int tag) {
  return (static_cast<std::uint64_t>(peer) << 32) + static_cast<unsigned>(tag);
}

struct Communicator {
  std::uint64_t id = 0;
  const char* name = "";
  const Site* site = nullptr;
  const Site* freed_site = nullptr;
  std::shared_ptr<const std::vector<int>> members;
  std::shared_ptr<const std::vector<int>> peers;  // the remote group, if there is one
  diagnose::RankList member_set;
  bool inter = false;
  bool window = false;
  bool uncounted = false;
  bool disordered = false;
  std::int64_t children = 0;
  std::int64_t users = 0;  // requests that point here

  Channels sent;
  Channels received;
  std::int64_t open_wildcards = 0;
  int wildcard_tag = any_tag;

  std::int64_t collectives = 0;
  std::uint64_t history = 0;
  std::vector<diagnose::Collective> first_collectives;
  std::vector<diagnose::Collective> latest_collectives;  // a ring
  std::size_t ring_size = 0;
  int last_collective_site = diagnose::no_site;
  std::unordered_map<int, std::vector<diagnose::Transition>> transitions;  // by the later site

  std::vector<int> access_group;
  std::vector<int> exposure_group;
  std::vector<diagnose::HeldLock> locks;

  int world_rank(int peer) const {
    return peer >= 0 && peer < std::ssize(*peers) ? (*peers)[peer] : no_peer;
  }
};

enum class Mode : std::uint8_t { standard, synchronous, local };  // local: buffered or ready

struct Operation {
  Operation() = default;
  Operation(Role its_role, Site* at, Communicator* on, std::int64_t number, double now)
      : role(its_role), site(at), communicator(on), serial(number), started(now) {}

  Role role = Role::other;
  Mode mode = Mode::standard;
  bool has_request = false;
  bool cancelled = false;
  bool exclusive = false;
  bool chosen = false;  // see EventKind::receive_chosen
  int peer = no_peer;
  int source = no_peer;  // without whom a collective cannot end: a rank, or any_peer for all
  int tag = 0;
  Site* site = nullptr;
  Communicator* communicator = nullptr;
  Channel* channel = nullptr;
  const TypeSignature* type = nullptr;
  std::uintptr_t buffer = 0;  // of a receive
  std::int64_t bytes = 0;
  std::int64_t ordinal = 0;
  std::int64_t serial = 0;
  double started = 0;

  bool wildcard() const { return peer == any_peer || tag == any_tag; }
};

// What is needed to read a send buffer again, in strict mode.
struct SendBuffer {
  const void* address;
  int count;
  MPI_Datatype type;
  std::int64_t bytes;
  bool own_type;  // a copy, since the program may free a derived type at once
  std::uint64_t checksum = 0;
  bool armed = false;
};

struct Thread;

struct Request {
  Operation operation;
  MPI_Request handle{};
  const void* variable = nullptr;  // in which the program was given the handle
  std::unique_ptr<SendBuffer> buffer;
  std::unique_ptr<Operation> send;  // the other half of MPI_Isendrecv
  std::int64_t site_call = 0;
  bool persistent = false;
  bool active = false;
  bool finished = false;   // as MPI_Request_get_status has told the program
  bool claimed = false;    // by a wait or test in progress
  bool ambiguous = false;  // a wait may have been for another request with this handle

  const Thread* poller = nullptr;
  std::int64_t poller_progress = 0;
  double polled = 0;

  Request* bucket_next = nullptr;
  Request* bucket_previous = nullptr;
  Request* newer = nullptr;
  Request* older = nullptr;

  checks::Holdings holdings;
};

// A read-modify-write on a window, whose result tells whether the thread is getting anywhere.
struct Atomic {
  Operation operation;
  std::int64_t place = 0;
  const void* result = nullptr;  // null once it has been read, or can no longer be
  std::uint64_t unchanging = 0;  // if `compares`, any other result leaves the target as it was
  bool compares = false;
  bool since_lock = true;
  bool sampled = true;  // if not, its result is not read
};

// A thread's call in progress, or its last.
struct CallState {
  Site* site = nullptr;
  std::uintptr_t frame = 0;  // of the wrapper
  diagnose::Activity activity = diagnose::Activity::outside;
  bool needs_all = true;
  double since = 0;
  std::vector<Operation> blocking;  // those that have no request
  std::vector<Request*> claimed;    // by position in the call's array; null where unknown
  std::vector<MPI_Request> handles;
  std::vector<MPI_Status> statuses;
};

struct Thread : CallState {
  int id = 0;
  int system_id = 0;
  std::int64_t progress = 0;
  std::atomic<bool> only_polls = false;  // see PollingLoop in hooks.hpp
  bool probed = false;                   // the next receive follows a probe

  // The tests and probes that failed since this thread's last progress.
  std::int64_t failed_polls = 0;
  Site* poll_site = nullptr;
  bool poll_needs_all = true;
  double first_poll = 0;
  double last_poll = 0;
  std::vector<Operation> polled;

  profile::Timer timer;
  Atomic atomic;
  double fetch_time = 0;
  int fetches = 0;                         // at that time
  std::array<std::uint64_t, 8> fetched{};  // hashes of targets and the values last seen there
  bool spinning = false;  // its window calls have only fetched what they fetched before

  FailedPolls repeatable;
  std::shared_ptr<struct LatestThrow> latest_throw;
};

}  // namespace selvage::watch
