#include <algorithm>
#include <set>

#include "diagnose/analyses.hpp"

namespace selvage::diagnose {
namespace {

struct Member {
  const Record* record;
  const Communicator* communicator;

  bool closed() const {
    return record->ending == Ending::finalize || communicator->freed_site != no_site;
  }
  const Collective* entry(std::int64_t ordinal) const {
    const std::vector<Collective>& log = communicator->log;
    const auto found = std::partition_point(
        log.begin(), log.end(), [&](const Collective& entry) { return entry.ordinal < ordinal; });
    return found != log.end() && found->ordinal == ordinal ? &*found : nullptr;
  }
};

using Camp = std::vector<Member>;

// Groups the members that have come as far as this collective by what they did up to it, the
// largest group first. Empty if one of them no longer remembers.
std::vector<Camp> camps_at(const std::vector<Member>& members, std::int64_t ordinal) {
  constexpr std::uint64_t left = 0;
  constexpr std::uint64_t went_on = 1;
  const bool some_left = std::any_of(members.begin(), members.end(), [&](const Member& member) {
    return member.closed() && member.communicator->collectives < ordinal;
  });
  const bool forgotten = std::any_of(members.begin(), members.end(), [&](const Member& member) {
    return member.communicator->collectives >= ordinal && member.entry(ordinal) == nullptr;
  });
  if (forgotten && !some_left) return {};
  std::map<std::uint64_t, Camp> by_history;
  for (const Member& member : members) {
    if (member.communicator->collectives >= ordinal) {
      by_history[forgotten ? went_on : member.entry(ordinal)->history].push_back(member);
    } else if (member.closed()) {
      by_history[left].push_back(member);
    }
  }
  std::vector<Camp> camps;
  camps.reserve(by_history.size());
  for (auto& [history, camp] : by_history) camps.push_back(std::move(camp));
  std::sort(camps.begin(), camps.end(), [](const Camp& a, const Camp& b) {
    return std::pair(b.size(), a[0].record->rank) < std::pair(a.size(), b[0].record->rank);
  });
  return camps;
}

std::vector<int> ranks_of(const Camp& camp) {
  std::vector<int> ranks;
  for (const Member& member : camp) ranks.push_back(member.record->rank);
  return ranks;
}

std::string call_phrase(const Evidence& evidence, int rank, const Collective& entry) {
  std::string arguments;
  if (entry.root != no_peer) arguments += fmt::format(", root rank {}", entry.root);
  if (entry.reduction > 0 && entry.reduction < std::ssize(reduction_names)) {
    arguments += fmt::format(", {}", reduction_names[entry.reduction]);
  }
  if (entry.bytes >= 0) arguments += ", " + counted(entry.bytes, "byte");
  return fmt::format("{} (call {} there{})", evidence.line(rank, entry.site), entry.site_calls,
                     arguments);
}

std::string deed(const Evidence& evidence, const Member& member, std::int64_t ordinal) {
  const int rank = member.record->rank;
  const Communicator& own = *member.communicator;
  if (const Collective* entry = member.entry(ordinal)) {
    return "called " + call_phrase(evidence, rank, *entry);
  }
  if (own.collectives >= ordinal && !own.log.empty()) {
    return fmt::format("went on to collective {}, {}", own.collectives,
                       call_phrase(evidence, rank, own.log.back()));
  }
  if (own.freed_site != no_site)
    return "left it out and called " + evidence.line(rank, own.freed_site);
  return "left it out and " + evidence.position(rank);
}

// For ranks that parted before the latest collectives: the first call that only `odd` remembers.
std::string earlier_difference(const Evidence& evidence, const Member& odd, const Member& usual,
                               std::int64_t ordinal) {
  for (const Collective& entry : odd.communicator->log) {
    const Collective* theirs = usual.entry(entry.ordinal);
    if (entry.ordinal < ordinal && (theirs == nullptr || theirs->history != entry.history)) {
      return fmt::format(" The first that may differ is number {}, where rank {} called {}.",
                         entry.ordinal, odd.record->rank,
                         call_phrase(evidence, odd.record->rank, entry));
    }
  }
  return {};
}

void report_mismatch(const Evidence& evidence, const std::vector<Camp>& camps, std::int64_t ordinal,
                     Findings& findings) {
  const bool tie = camps[0].size() == camps[1].size();
  std::vector<int> named;
  for (std::size_t camp = tie ? 0 : 1; camp < camps.size(); ++camp) {
    for (const Member& member : camps[camp]) named.push_back(member.record->rank);
  }
  const Member& usual = camps[0][0];
  const Member& odd = camps[1][0];
  const std::string on = evidence.communicator_name(odd.record->rank, odd.communicator->id);
  const Collective* ours = odd.entry(ordinal);
  const Collective* theirs = usual.entry(ordinal);

  std::string message;
  if (ours != nullptr && theirs != nullptr && ours->signature == theirs->signature) {
    message = fmt::format("Before collective {} on {}, {} disagreed with {}.{}", ordinal, on,
                          ranks_phrase(ranks_of(camps[1])), ranks_phrase(ranks_of(camps[0])),
                          earlier_difference(evidence, odd, usual, ordinal));
  } else {
    message = fmt::format("The ranks disagree on collective {} on {}{}: ", ordinal, on,
                          step_phrase(odd.record->step, odd.record->stage));
    for (std::size_t camp = 1; camp < std::min<std::size_t>(camps.size(), 3); ++camp) {
      message += fmt::format("{} {}; ", ranks_phrase(ranks_of(camps[camp])),
                             deed(evidence, camps[camp][0], ordinal));
    }
    message +=
        fmt::format("{} {}.", ranks_phrase(ranks_of(camps[0])), deed(evidence, usual, ordinal));
  }
  findings.add({Kind::collective_mismatch, named, message,
                "Every rank of a communicator must start the same collectives in the same order, "
                "nonblocking ones too, with the same root, operation, type and size. Look for a "
                "branch that only some ranks take, or for threads that share the communicator."},
               on);
}

}  // namespace

Mismatches find_collective_mismatches(const Evidence& evidence, Findings& findings) {
  std::map<std::uint64_t, std::vector<Member>> communicators;
  std::vector<std::uint64_t> oldest_first;  // a mismatch on a parent explains one on its child
  for (const Record* record : evidence.records()) {
    for (const Communicator& own : record->communicators) {
      if (own.id == 0) continue;
      if (!communicators.contains(own.id)) oldest_first.push_back(own.id);
      communicators[own.id].push_back({record, &own});
    }
  }
  Mismatches mismatches;
  for (const std::uint64_t id : oldest_first) {
    std::set<std::int64_t> ordinals;
    for (const Member& member : communicators[id]) {
      for (const Collective& entry : member.communicator->log) ordinals.insert(entry.ordinal);
      ordinals.insert(member.communicator->collectives + 1);
    }
    for (const std::int64_t ordinal : ordinals) {
      const std::vector<Camp> camps = camps_at(communicators[id], ordinal);
      if (camps.size() < 2) continue;
      report_mismatch(evidence, camps, ordinal, findings);
      mismatches[id] = ordinal;
      break;
    }
  }
  return mismatches;
}

}  // namespace selvage::diagnose
