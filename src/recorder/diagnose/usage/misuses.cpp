#include <algorithm>

#include "recorder/diagnose/usage/usage.hpp"

namespace selvage::diagnose {
namespace {

// A request that nothing completes seems to hold its buffer for ever. The leak is the fault.
bool follows_from_leak(const Evidence& evidence, const Record& record, const Misuse& misuse,
                       const Findings& findings) {
  const int site = misuse.kind == name(Kind::buffer_overlap) ? misuse.other_site
                   : misuse.kind == name(Kind::buffer_reuse) && misuse.fault != BufferFault::touched
                       ? misuse.site
                       : no_site;
  return !misuse.is_of_message() && findings.has(Kind::request_leak) &&
         evidence.site(record.rank, site).open > 0;
}

// A buffer that is too short for its count reaches into the next one.
bool follows_from_argument(const Record& record, const Misuse& misuse) {
  const std::vector<Misuse>& all = record.usage.misuses;
  return (misuse.kind == name(Kind::buffer_overlap) || misuse.fault != BufferFault::none) &&
         std::any_of(all.begin(), all.end(), [&](const Misuse& cause) {
           return cause.sure && cause.kind == name(Kind::invalid_argument) &&
                  (cause.site == misuse.site ||
                   (cause.site == misuse.other_site && misuse.fault == BufferFault::none));
         });
}

bool sends_to(const Record& record, int peer) {
  const auto to_peer = [&](const Channel& channel) { return channel.peer == peer; };
  return std::any_of(record.communicators.begin(), record.communicators.end(), [&](auto& own) {
    return std::any_of(own.sent.begin(), own.sent.end(), to_peer);
  });
}

// What the receiver of a rank's message has counted of its kind, or null.
const Channel* received_channel(const Evidence& evidence, int rank, const Operation& message) {
  const bool sent = message.role == Role::send;
  const Communicator* on = evidence.communicator(sent ? message.peer : rank, message.communicator);
  if (on == nullptr) return nullptr;
  const auto found = std::ranges::find_if(on->received, [&](const Channel& taken) {
    return taken.peer == (sent ? rank : message.peer) && taken.tag == message.tag;
  });
  return found != on->received.end() ? &*found : nullptr;
}

// Why a misuse may do no harm; empty if there is no sign of that.
std::string excuse_for(const Evidence& evidence, int rank, const Misuse& misuse) {
  const Operation& message = misuse.message;
  const Channel* taken = received_channel(evidence, rank, message);
  if (misuse.kind == name(Kind::tag_race) && (taken == nullptr || !taken->scattered))
    return " That does no harm if they are taken as they come, or all into one buffer.";
  if (misuse.kind == name(Kind::cancelled_send) &&
      evidence.record(rank)->ending == Ending::finalize &&
      (message.peer == rank || (taken != nullptr && taken->count >= message.ordinal)))
    return " It did no harm here.";
  // What is left are two receives into the very same buffer.
  if (misuse.sender == no_peer) return "";
  for (int sender = std::max(misuse.sender, 0);
       sender < (misuse.sender == any_peer ? evidence.size() : misuse.sender + 1); ++sender) {
    const Record* theirs = evidence.record(sender);
    if (theirs == nullptr) return " That does no harm if both messages hold the same data.";
    const std::vector<int>& peers = theirs->usage.repeats_to;
    if (std::find(peers.begin(), peers.end(), rank) != peers.end())
      return fmt::format(" Rank {} sends one buffer several times, so it may do no harm.", sender);
  }
  // A loop that collects signals, as opposed to an exchange between neighbours.
  if (misuse.site == misuse.other_site && !sends_to(*evidence.record(rank), misuse.sender))
    return " That does no harm if the messages are only signals, which nothing reads.";
  return "";
}

// Libraries reject some calls of ranks that disagree, and calls to a rank that has gone.
bool may_follow_from_other_rank(const Evidence& evidence, const Record& record) {
  for (const Record* other : evidence.records()) {
    if (evidence.dead(other->rank) && other->ending != Ending::mpi_error) return true;
    for (const Communicator& own : record.communicators) {
      const Communicator* theirs = evidence.communicator(other->rank, own.id);
      if (theirs == nullptr || own.log.empty()) continue;
      for (const Collective& entry : theirs->log) {
        if (entry.ordinal == own.log.back().ordinal && entry.history != own.log.back().history)
          return true;
      }
    }
  }
  return !evidence.job().lost.empty();
}

bool is_in_collective(const Record& record, int site) {
  return std::any_of(record.threads.begin(), record.threads.end(), [&](const Thread& thread) {
    return thread.site == site && !thread.awaits.empty() &&
           std::all_of(thread.awaits.begin(), thread.awaits.end(),
                       [](const Operation& one) { return one.role == Role::collective; });
  });
}

// Buffers that overlap may be too short.
bool may_end_rank(const Misuse& misuse) {
  return misuse.sure &&
         ((misuse.kind == name(Kind::buffer_overlap) && misuse.sender == no_peer) ||
          misuse.fault > BufferFault::touched || misuse.kind == name(Kind::invalid_argument) ||
          misuse.kind == name(Kind::epoch_violation) || misuse.kind == name(Kind::thread_level));
}

// One fault gives each caller other counts. But the last of several clauses describes the buffer,
// and another buffer is another fault.
std::string gist_of(const std::string& problem) {
  const std::size_t last = std::min(problem.rfind(", and "), problem.size());
  std::string gist = problem.substr(0, last);
  std::erase_if(gist, [](char letter) { return letter >= '0' && letter <= '9'; });
  return gist + problem.substr(last);
}

std::string key_of(const Evidence& evidence, int rank, const Misuse& misuse) {
  // Each thread comes to a shared line by a path of its own.
  if (misuse.kind == name(Kind::tag_race)) return evidence.line(rank, misuse.site);
  const std::string site = evidence.key(rank, misuse.site);
  return misuse.is_of_message() ? site : site + misuse.rule + gist_of(misuse.problem);
}

const Stack* crash_of(const Record& record) {
  const auto found =
      std::find_if(record.stacks.begin(), record.stacks.end(),
                   [](const Stack& stack) { return stack.kind == StackKind::crash; });
  return found != record.stacks.end() ? &*found : nullptr;
}

}  // namespace

void fill_in(std::string& problem, std::string_view placeholder, const std::string& words) {
  if (const std::size_t at = problem.find(placeholder); at != std::string::npos)
    problem.replace(at, placeholder.size(), words);
}

bool crashed_after_misuse(const Record& record, const Findings& findings) {
  // A library's own handler of crashes may end the rank from inside the call.
  const auto explains = [&](const Misuse& misuse) {
    const auto is_in_it = [&](const Thread& thread) {
      return thread.site == misuse.site && thread.activity == Activity::inside;
    };
    return may_end_rank(misuse) &&
           (crash_of(record) != nullptr ||
            std::any_of(record.threads.begin(), record.threads.end(), is_in_it));
  };
  return findings.names(record.rank) &&
         std::any_of(record.usage.misuses.begin(), record.usage.misuses.end(), explains);
}

bool follows_from_other_fault(const Evidence& evidence, const Record& record, const Misuse& misuse,
                              const Findings& findings) {
  return findings.accounts_for(misuse) || follows_from_leak(evidence, record, misuse, findings) ||
         follows_from_argument(record, misuse);
}

Finding finding_of(const Evidence& evidence, const Record& record, const Misuse& misuse) {
  const int rank = record.rank;
  const int other = misuse.other_rank >= 0 ? misuse.other_rank : rank;
  std::string problem = misuse.problem;
  // An early warning is made from one rank's record, and may come before the other call.
  fill_in(problem, "{other}",
          evidence.record(other) == nullptr ? "its own call"
          : misuse.other_site == no_site    ? "anything"
                                            : evidence.line(other, misuse.other_site));
  fill_in(problem, "{message}", evidence.operation(rank, misuse.message));
  Finding finding{
      kind_named(misuse.kind).value_or(Kind::invalid_argument),
      {rank, other},
      fmt::format("On rank {}, in {}, {} ({}call {} there{}). {}", rank,
                  evidence.line(rank, misuse.site), problem,
                  misuse.times > 1 ? fmt::format("{} times, first at ", misuse.times) : "",
                  misuse.site_calls, step_phrase(misuse.step, misuse.stage), misuse.rule),
      misuse.advice,
      {evidence.path(rank, misuse.site, "called")}};
  if (misuse.other_site != no_site)
    finding.paths.push_back(evidence.path(other, misuse.other_site, misuse.other_role));
  if (finding.kind == Kind::tag_race) finding.ranks.push_back(misuse.message.peer);
  if (finding.kind == Kind::cancelled_send)
    finding.message += fmt::format(" The rank {}.", evidence.position(rank));
  if (may_end_rank(misuse) && evidence.dead(rank)) {
    finding.message += fmt::format(" The rank then {}.", record.ending_detail);
    if (const Stack* crash = crash_of(record))
      finding.paths.push_back(evidence.path(rank, *crash, "ended"));
  }
  return finding;
}

void find_misuses(const Evidence& evidence, const Record& record, Findings& findings) {
  const int rank = record.rank;
  for (const Misuse& misuse : record.usage.misuses) {
    if (!kind_named(misuse.kind) || misuse.kind == name(Kind::size_mismatch) ||
        misuse.fault != BufferFault::none ||
        follows_from_other_fault(evidence, record, misuse, findings))
      continue;
    Finding finding = finding_of(evidence, record, misuse);
    if (misuse.is_of_message() && finding.kind == Kind::buffer_reuse &&
        is_writer_known(evidence, rank, misuse.site))
      finding.paths.clear();
    const std::string key = key_of(evidence, rank, misuse);
    const std::string excuse = excuse_for(evidence, rank, misuse);
    finding.message += excuse;
    misuse.sure&& excuse.empty() ? findings.add(std::move(finding), key)
                                 : findings.hint(std::move(finding), key);
  }
}

void find_rejection(const Evidence& evidence, const Record& record, Findings& findings) {
  const Rejection& rejection = record.usage.rejection;
  const int rank = record.rank;
  if (rejection.site == no_site || findings.names(rank)) return;
  if (rejection.truncation && !is_in_collective(record, rejection.site)) return;
  if (!rejection.of_argument && may_follow_from_other_rank(evidence, record)) return;
  findings.add(
      {rejection.truncation ? Kind::collective_mismatch : Kind::invalid_argument,
       {rank},
       fmt::format("On rank {}, the library rejected {}{}: {}", rank,
                   evidence.line(rank, rejection.site), step_phrase(record.step, record.stage),
                   sentence(rejection.error)),
       rejection.truncation
           ? "Another rank sent more than this one expects. Run with --strict to see both counts."
           : "Compare this call's arguments with the library's message; the other ranks only wait.",
       {evidence.path(rank, rejection.site, "called")}},
      evidence.key(rank, rejection.site));
}

}  // namespace selvage::diagnose
