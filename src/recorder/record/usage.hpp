#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "recorder/record/call_path.hpp"
#include "recorder/record/operation.hpp"
#include "recorder/record/rank_list.hpp"

// The part of a record that the usage checks write. Sites are indices, and -1 for none.
namespace selvage::diagnose {

// What befell the buffer of an open operation. The later ones explain the earlier.
enum class BufferFault { none, changed, touched, left_scope, freed };

inline constexpr const char* variable_type_rule =
    "A datatype must match the variable that it describes.";

// A call that broke a rule, as it first happened at a site.
struct Misuse {
  std::string kind = {};
  bool sure = true;  // if not, it is a hint
  int site = -1;
  std::string problem = {};  // "{other}" stands for the other call
  std::string rule = {};
  std::string advice = {};
  int other_rank = -1;  // if the other call is not this rank's
  int other_site = -1;
  std::string other_role = {};
  std::int64_t site_calls = 0;
  std::int64_t times = 1;
  std::int64_t step = -1;
  int stage = -1;
  int sender = -2;  // if two receives have the very same buffer, the earlier one's; -1 for any
  BufferFault fault = BufferFault::none;
  CallPath place = {};  // where the program touched or freed it: "{place}" in the problem
  bool on_stack = false;
  Operation message = {};  // if the rule is a MessageRule: "{message}" in the problem

  bool is_of_message() const { return message.site != no_site; }
};

// The handles that one site has made. A moment is the number of calls that had moved data by then.
struct Pile {
  std::string noun;
  int site = -1;
  std::int64_t made = 0;
  std::int64_t open = 0;
  std::int64_t rises = 0;  // times that `open` reached a new height after data had moved
  std::int64_t first_moment = 0;
  std::int64_t last_moment = 0;  // of those heights
  double seconds = 0;            // between the two
  bool warned = false;
};

// The error with which the library ended the job.
struct Rejection {
  int site = -1;
  std::string error;
  bool of_argument = false;  // its class names an argument
  bool truncation = false;
};

// Sends or collectives from a site that a peer was seen to fall ever further behind.
struct Backlog {
  int site = -1;
  std::uint64_t communicator = 0;
  int peer = -1;
  int tag = 0;
  bool collective = false;
  std::int64_t started = 0;
  std::int64_t waiting = 0;
  bool ignored = false;  // the peer took none of them meanwhile
};

// A wildcard's first match that broke the pattern of its earlier ones.
struct StrayMatch {
  int site = -1;
  std::int64_t match = 0;  // its place among the site's matches
  std::int64_t matches = 0;
  std::uint64_t communicator = 0;
  int sender = -1;
  int tag = 0;
  int usual_tag = 0;    // the same as `tag` if it is the sender that came out of turn
  int usual_site = -1;  // that receives such messages otherwise
  std::vector<int> senders;
};

// Two receives of one size that were open together on one channel.
struct TwinReceives {
  int first_site = -1;
  int second_site = -1;
  std::uint64_t communicator = 0;
  int peer = -1;
  int tag = 0;
};

// The furthest access to one rank's part of a window.
struct Reach {
  int peer = -1;
  int site = -1;
  std::int64_t place = 0;  // in the peer's units
  std::int64_t bytes = 0;  // from there to the end of the data
};

// Some bytes that a one-sided call reads or writes at its target.
struct TargetAccess {
  int peer = -1;
  int site = -1;
  std::int64_t place = 0;  // in the peer's units
  std::int64_t start = 0;  // in bytes from there
  std::int64_t end = 0;
  bool writes = false;
  bool atomic = false;
  int digest = 0;                // 16 bits of the data's checksum; 0 if there is none
  std::int64_t fence = 0;        // how many came before; 0 in another kind of epoch
  std::int64_t completions = 0;  // of this rank's accesses to the peer
};

struct WindowUse {
  std::uint64_t id = 0;
  int site = -1;
  std::int64_t size = 0;
  std::int64_t unit = 1;
  std::vector<Reach> reaches;
  std::vector<TargetAccess> accesses;
};

// One element of a sum of signed integers, whose term or result on this rank was large.
struct LargeSum {
  int site = -1;
  std::int64_t site_calls = 0;
  std::uint64_t communicator = 0;
  std::int64_t ordinal = 0;
  int element = 0;
  int bits = 0;
  int place = 0;  // of this rank in the communicator
  int ranks = 0;
  int summed = 0;   // the result is that of so many first ranks; 0 if this one has none
  double term = 0;  // to 12 bits, as is the result
  double result = 0;
};

// The first NaN, or the first infinity, that a rank sent or received.
struct NotFinite {
  bool nan = false;
  bool received = false;
  bool reduced = false;  // it was the result of a reduction
  int site = -1;
  // By then: sites that may be a compiler's copies of that one, and itself, each with its calls.
  std::vector<std::int64_t> site_calls;
  int last_input = -1;   // the call that had last given the rank values
  int last_output = -1;  // and the last since then that had taken some
  std::int64_t index = 0;
  std::int64_t count = 0;
  std::int64_t time = 0;  // in nanoseconds since 1970
  std::int64_t step = -1;
  int stage = -1;
};

struct Usage {
  std::int64_t moment = 0;
  std::vector<Misuse> misuses;
  std::vector<Pile> piles;
  Rejection rejection;
  std::vector<Backlog> backlogs;
  std::vector<StrayMatch> stray_matches;
  std::vector<TwinReceives> twins;
  std::vector<WindowUse> windows;
  std::vector<LargeSum> large_sums;
  std::string no_watchpoints;  // why, if they were wanted
  std::vector<NotFinite> not_finite;
  bool has_journal = false;     // of --values
  std::vector<int> repeats_to;  // ranks to which two sends of one buffer were open together
  RankList cores;               // to which the rank is bound
  int cores_allowed = 0;        // to the job, on its host
  int busy_threads = 0;         // that ran, or waited for a core, for much of the job
};

}  // namespace selvage::diagnose
