#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/record/call_path.hpp"
#include "recorder/record/operation.hpp"
#include "recorder/record/rank_list.hpp"
#include "recorder/record/timings.hpp"
#include "recorder/record/usage.hpp"

// What one rank knows at one moment. docs/recorder/records.md describes the stored form, in which
// enumerations are numbers: add to their ends only. Every rank in a record is a world rank.
namespace selvage::diagnose {

inline constexpr int record_version = 3;

inline constexpr int thread_multiple = 3;

// What became of a site's requests that are still open.
struct Omission {
  int wait = no_site;  // the next wait after the latest one was started, if that left it out
  int count = 0;       // of that wait
  int index = -1;      // at which the request lay, if just past the end of that wait's array
  std::int64_t overwritten = 0;  // times that a new request took the variable of an open one
};

// A way by which the program calls MPI.
struct Site {
  std::string call;
  CallPath path;
  std::int64_t calls = 0;
  double last_age = 0;    // of the latest call
  std::int64_t open = 0;  // requests started here, and neither completed nor freed
  bool piling = false;    // they keep growing in number while later operations complete
  double oldest_age = 0;
  double newest_age = 0;
  Omission omission = {};
};

// In a sequence of calls, how often one at `to` came next after one at `from`. A call that was
// skipped or added leaves a rare transition, however long ago that was.
struct Transition {
  int from = no_site;
  int to = no_site;
  std::int64_t count = 0;
  std::int64_t first = 0;  // the place in the sequence, from 1, of the call at `to`
  std::int64_t last = 0;
};

enum class Activity { outside, inside, polling, file_io };

struct Thread {
  int id = 0;
  Activity activity = Activity::outside;
  int site = no_site;  // of the present call, or the last
  double seconds = 0;  // in this activity
  bool needs_all = true;
  std::vector<Operation> awaits;
  int system_id = 0;
};

enum class StackKind { sampled, exit, crash, thrown, caught };

// Where a thread was seen outside MPI.
struct Stack {
  StackKind kind = StackKind::sampled;
  int system_id = 0;  // of the thread
  CallPath path;      // an interrupted instruction is given as its address plus one
  int samples = 1;
  std::string detail;  // such as the exception's type
  double age = 0;
  std::int64_t calls = 0;  // Record::calls, when an exception was thrown
};

// The messages of a channel that had one type signature. Kept in strict mode.
struct Signature {
  std::uint64_t hash = 0;  // 0 matches any
  std::string name;
  int site = no_site;
  std::int64_t count = 0;
  std::uint64_t places = 0;  // a sum over the messages' ordinals, hashed
};

// The sends started to a peer with a tag, or the receives completed from it.
struct Channel {
  int peer = no_peer;
  int tag = 0;
  std::int64_t count = 0;
  std::int64_t tag_sum = 0;
  int site = no_site;  // of the last message
  std::int64_t bytes = 0;
  int largest_site = no_site;
  std::int64_t largest_bytes = 0;
  std::vector<Signature> signatures;
  std::vector<Transition> transitions;
  bool scattered = true;  // receives that named the peer and the tag had different buffers
};

struct Collective {
  std::int64_t ordinal = 0;  // from 1
  int site = no_site;
  int root = no_peer;
  int reduction = 0;  // see reduction_names
  std::int64_t bytes = -1;
  std::uint64_t signature = 0;  // of all that ranks must agree on
  std::uint64_t history = 0;    // of the signatures up to this one
  std::int64_t site_calls = 0;
};

inline constexpr std::string_view reduction_names[] = {
    "",         "MPI_SUM",    "MPI_MAX",    "MPI_MIN",           "MPI_PROD",
    "MPI_LAND", "MPI_LOR",    "MPI_LXOR",   "MPI_BAND",          "MPI_BOR",
    "MPI_BXOR", "MPI_MAXLOC", "MPI_MINLOC", "a user's operation"};

struct HeldLock {
  int peer = no_peer;  // any_peer for MPI_Win_lock_all
  bool exclusive = false;
  int site = no_site;
};

// A communicator, window or file.
struct Communicator {
  std::uint64_t id = 0;  // the same on every member; 0 if they cannot agree on one
  std::string name;      // if predefined
  int site = no_site;    // that made it
  int freed_site = no_site;
  RankList members;  // with no_peer if some belong to another job
  bool window = false;
  bool uncounted = false;   // the channels miss some messages
  bool disordered = false;  // the ordinals of receives are unknown
  std::int64_t collectives = 0;
  std::vector<Collective> log;          // some of the first and all of the latest, in order
  std::vector<Transition> transitions;  // among the collectives
  std::vector<Channel> sent;
  std::vector<Channel> received;
  std::vector<HeldLock> locks;  // of the window, that this rank holds
};

enum class EventKind {
  send_started,
  receive_started,
  collective_started,
  standard_send_awaited,
  synchronous_send_awaited,
  receive_awaited,
  receive_chosen,  // by a wildcard, probe or test, so another run could have chosen otherwise
  collective_awaited
};

struct Event {
  std::int64_t serial = 0;
  int thread = 0;
  EventKind kind = EventKind::send_started;
  int site = no_site;
  std::uint64_t communicator = 0;
  int peer = no_peer;
  int tag = 0;
  std::int64_t ordinal = 0;  // 0 if unknown
};

enum class Ending { none, finalize, abort, mpi_error, crash, exit, terminated };

struct Record {
  int version = record_version;
  std::string job;
  int rank = 0;
  int size = 0;
  std::string host;
  std::string network;  // tells apart containers that share a host name
  int round = 0;
  Ending ending = Ending::none;
  std::string ending_detail;
  bool strict = false;
  std::string may_move;      // why a thread might yet start a call; empty if none can
  std::string unknown_call;  // that the rank may have made, and that is not recorded
  double timeout = 0;
  double seconds = 0;  // since MPI_Init
  double idle = 0;     // since the last progress
  std::int64_t step = -1;
  int stage = -1;
  int tag_limit = 0;
  int thread_level = 0;       // provided: from 0 for MPI_THREAD_SINGLE to 3 for MPI_THREAD_MULTIPLE
  bool open_complete = true;  // `open` and the threads' `awaits` list every open receive
  std::vector<Module> modules;
  std::vector<Site> sites;
  std::int64_t calls = 0;               // that started a message or a collective
  std::vector<Transition> transitions;  // among those calls
  std::vector<Thread> threads;
  std::vector<Stack> stacks;
  std::vector<Operation> open;  // requests that no thread waits for
  std::vector<Communicator> communicators;
  Usage usage;
  std::vector<Event> events;
  Timings profile;

  // One with no path if it is not on record.
  const Module& module(const Address& address) const;
};

// One line of JSON.
std::string to_text(const Record& record);

// Nothing if the text is damaged. Throws bad input if a later release wrote it.
std::optional<Record> parse_record(std::string_view text);

}  // namespace selvage::diagnose
