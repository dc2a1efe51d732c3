#include <algorithm>

#include "diagnose/analyses.hpp"
#include "diagnose/sequences.hpp"

namespace selvage::diagnose {
namespace {

constexpr const char* advice_on_neighbours =
    "If one rank lists another as a neighbour, the other must list it too. Check how the lists are "
    "built at periodic edges and corners, and for ranks with nothing to send.";

bool is_message(const Need& need) {
  return need.has_role(Role::send) || need.has_role(Role::receive) || need.has_role(Role::probe);
}

// By peer, the messages with the tag.
std::map<int, std::int64_t> counts_by_peer(const std::vector<Channel>& channels, int tag) {
  std::map<int, std::int64_t> counts;
  for (const Channel& channel : channels) {
    if (tag == any_tag || channel.tag == tag || channel.tag == other_tags)
      counts[channel.peer] += channel.count;
  }
  return counts;
}

class UnmatchedWaits {
 public:
  UnmatchedWaits(const Evidence& evidence, const Matching& matching, WaitGraph& graph,
                 Findings& findings)
      : evidence_(evidence), matching_(matching), graph_(graph), findings_(findings) {}

  void run() {
    for_waits_in_cycles(&UnmatchedWaits::find_skipped_exchange);
    for_waits_in_cycles(&UnmatchedWaits::find_other_tag);
    find_skipped_collectives(evidence_, graph_, findings_);
    for_waits_in_cycles(&UnmatchedWaits::find_one_sided_neighbour);
    for_waits_in_cycles(&UnmatchedWaits::find_peer_moved_on);
  }

 private:
  using Search = bool (UnmatchedWaits::*)(const Wait&, const Need&, const std::vector<int>& cycle);

  void for_waits_in_cycles(Search search) {
    for (const std::vector<int>& cycle : graph_.cycles()) {
      std::vector<int> explained;
      for (const int rank : cycle) {
        for (const Wait& wait : graph_.waits_of(rank)) {
          for (const Need& need : wait.needs) {
            if (need.collective() || need.has_role(Role::lock) || need.has_role(Role::atomic) ||
                (!need.any_will_do && !among(cycle, need.ranks.front())))
              continue;
            if ((this->*search)(wait, need, cycle)) explained.push_back(rank);
          }
        }
      }
      for (const int rank : explained) graph_.explain(rank);
    }
  }

  Finding about(const Wait& wait, const Need& need, std::vector<int> peers, const std::string& but,
                const char* advice) const {
    peers.push_back(wait.rank);
    Finding finding{Kind::unmatched_message, std::move(peers),
                    sentence(wait_phrase(evidence_, wait, need) + ", but " + but), advice};
    add_paths(evidence_, wait, need, finding.paths);
    return finding;
  }

  bool find_skipped_exchange(const Wait& wait, const Need& need,
                             const std::vector<int>& /*cycle*/) {
    if (!is_message(need) || need.any_will_do) return false;
    const Operation& message = *need.operation;
    return report_skipped_exchange(evidence_, {message.peer, message.communicator, wait.rank},
                                   nullptr, findings_) ||
           (message.role == Role::receive &&
            report_skipped_exchange(evidence_, {wait.rank, message.communicator, message.peer},
                                    &message, findings_));
  }

  bool find_other_tag(const Wait& wait, const Need& need, const std::vector<int>& cycle) {
    const Operation& receive = *need.operation;
    if (receive.role != Role::receive && receive.role != Role::probe) return false;
    bool found = false;
    int told = no_peer;
    for (const Surplus& left : matching_.surplus(wait.rank)) {
      const int peer = left.sender;
      if (peer == told || !among(need.ranks, peer) || !among(cycle, peer)) continue;
      const std::string difference =
          left.communicator != receive.communicator
              ? "on " + evidence_.communicator_name(peer, left.communicator)
              : fmt::format("with tag {}", left.tag);
      Finding finding =
          about(wait, need, {peer},
                fmt::format("rank {} sent {} that nothing receives, {}, in {}", peer,
                            counted(left.count, "message"), difference,
                            evidence_.place(peer, left.channel->site)),
                "Make the send and the receive agree on tag and communicator. If both messages are "
                "meant, "
                "receive them in the order in which they are sent. If the two paths are different "
                "exchanges, one rank has left one out.");
      finding.paths.push_back(evidence_.path(peer, left.channel->site, "sent"));
      findings_.add(std::move(finding), evidence_.key(peer, left.channel->site));
      told = peer;
      found = true;
    }
    return found;
  }

  // The peer has made this exchange with others and gone on, and has never made it with this rank.
  bool find_one_sided_neighbour(const Wait& wait, const Need& need,
                                const std::vector<int>& /*cycle*/) {
    if (!is_message(need) || need.any_will_do) return false;
    const Operation& message = *need.operation;
    const int peer = message.peer;
    const Communicator* own = evidence_.communicator(wait.rank, message.communicator);
    const Communicator* theirs = evidence_.communicator(peer, message.communicator);
    if (own == nullptr || theirs == nullptr || theirs->uncounted || peer == wait.rank) return false;
    const bool sends = message.role == Role::send;
    if (counts_by_peer(sends ? theirs->received : theirs->sent, any_tag).contains(wait.rank) ||
        !has_gone_past(wait, peer, *own, *theirs))
      return false;
    std::vector<int> neighbours;
    for (const auto& [rank, count] :
         counts_by_peer(sends ? theirs->received : theirs->sent, any_tag))
      neighbours.push_back(rank);
    if (neighbours.empty()) return false;
    findings_.add(about(wait, need, {peer},
                        fmt::format("rank {} has only ever {} {}, and has gone on: it {}", peer,
                                    sends ? "received from" : "sent to", ranks_phrase(neighbours),
                                    evidence_.position(peer)),
                        advice_on_neighbours),
                  evidence_.key(wait.rank, message.site));
    return true;
  }

  bool has_gone_past(const Wait& wait, int peer, const Communicator& own,
                     const Communicator& theirs) const {
    const int path = evidence_.path_number(wait.rank, wait.thread->site);
    const std::string& call = evidence_.site(wait.rank, wait.thread->site).call;
    bool has_been_there = false;
    for (int site = 0; site < std::ssize(evidence_.record(peer)->sites) && !has_been_there;
         ++site) {
      has_been_there =
          evidence_.site(peer, site).call == call && evidence_.path_number(peer, site) == path;
    }
    const auto rounds = [](const Communicator& communicator) {
      std::int64_t most = 1;
      for (const Channel& channel : communicator.sent) most = std::max(most, channel.count);
      return most;
    };
    const std::span<const Wait> waits = graph_.waits_of(peer);
    return has_been_there && (rounds(theirs) > rounds(own) ||
                              std::all_of(waits.begin(), waits.end(), [](const Wait& other) {
                                return is_in_collective(other);
                              }));
  }

  static bool is_in_collective(const Wait& wait) {
    return !wait.needs.empty() && std::all_of(wait.needs.begin(), wait.needs.end(),
                                              [](const Need& need) { return need.collective(); });
  }

  bool moved_on(int rank, bool or_awaits_any) const {
    const std::span<const Wait> waits = graph_.waits_of(rank);
    return !waits.empty() && std::all_of(waits.begin(), waits.end(), [&](const Wait& wait) {
      return is_in_collective(wait) ||
             (or_awaits_any && !wait.needs.empty() && wait.needs[0].any_will_do);
    });
  }

  bool find_peer_moved_on(const Wait& wait, const Need& need, const std::vector<int>& /*cycle*/) {
    if (need.any_will_do) return find_missing_senders(wait, need);
    const int peer = need.ranks.front();
    if (!moved_on(peer, false)) return false;
    Finding finding = moved_on_finding(wait, need, {peer});
    add_own_shortcut(peer, wait.rank, *need.operation, finding);
    findings_.add(std::move(finding), evidence_.key(wait.rank, need.operation->site));
    return true;
  }

  Finding moved_on_finding(const Wait& wait, const Need& need,
                           const std::vector<int>& peers) const {
    const int peer = peers.front();
    Finding finding = about(
        wait, need, peers,
        fmt::format("rank {} has moved on and {}", peer, evidence_.position(peer)),
        "Give every send one receive, and start both before the collective. Look for a branch or a "
        "loop bound that differs between the two ranks, or for neighbour lists that disagree.");
    for (const Wait& theirs : graph_.waits_of(peer))
      finding.paths.push_back(evidence_.path(peer, theirs.thread->site, "went on to"));
    return finding;
  }

  // Says so if the peer has, for the first time, passed by its usual call for this message.
  void add_own_shortcut(int peer, int rank, const Operation& message, Finding& finding) const {
    const Communicator* theirs = evidence_.communicator(peer, message.communicator);
    if (theirs == nullptr) return;
    const Record& record = *evidence_.record(peer);
    const Sequence sequence(record.transitions, [](int site) { return site; });
    for (const Channel& channel : message.role == Role::send ? theirs->received : theirs->sent) {
      if (channel.peer != rank || channel.tag != message.tag) continue;
      std::int64_t last_time = 0;
      for (const auto& [step, transition] : sequence.steps()) {
        if (step.second == channel.site) last_time = std::max(last_time, transition.last);
      }
      for (const auto& [step, transition] : sequence.steps()) {
        if (transition.count != 1 || transition.first <= last_time) continue;
        const std::vector<int> missed = find_detour(sequence, step, [](auto&) { return 1; });
        if (std::count(missed.begin(), missed.end(), channel.site) == 0) continue;
        finding.message += fmt::format(" For the first time, {} ago, it passed by {}.",
                                       counted(record.calls + 1 - transition.first, "call"),
                                       evidence_.line(peer, channel.site));
        finding.paths.insert(finding.paths.begin(), evidence_.path(peer, channel.site, "left out"));
        return;
      }
    }
  }

  struct Suspects {
    std::vector<int> ranks;
    std::string reason;
  };

  // Who should have served a wildcard receive, by those that this rank sends to or has heard from.
  Suspects likely_senders(int rank, const Need& need) const {
    const Operation& receive = *need.operation;
    const Communicator& own = *evidence_.communicator(rank, receive.communicator);
    std::map<int, std::int64_t> heard = counts_by_peer(own.received, receive.tag);
    std::int64_t most = 0;
    std::vector<int> past;
    for (const auto& [peer, count] : heard) {
      most = std::max(most, count);
      if (count > 0 && peer != rank) past.push_back(peer);
    }
    std::vector<int> ranks;
    for (const auto& [peer, count] : counts_by_peer(own.sent, receive.tag)) {
      if (peer != rank && heard[peer] < count) ranks.push_back(peer);
    }
    if (!ranks.empty()) {
      return {ranks, fmt::format("It has sent to {} more often than it has heard from there with "
                                 "this tag.",
                                 ranks_phrase(ranks))};
    }
    std::copy_if(past.begin(), past.end(), std::back_inserter(ranks),
                 [&](int peer) { return heard[peer] < most; });
    if (ranks.empty() && most == 1) {
      std::copy_if(need.ranks.begin(), need.ranks.end(), std::back_inserter(ranks),
                   [&](int peer) { return peer != rank && !among(past, peer); });
    }
    if (!ranks.empty()) {
      return {ranks, fmt::format("Others have served it {}, and {} less often.",
                                 counted(most, "time"), ranks_phrase(ranks))};
    }
    if (!past.empty())
      return {past, fmt::format("It used to be served by {}.", ranks_phrase(past))};
    return {{need.ranks.begin(), need.ranks.end()}, "No rank has served it yet."};
  }

  // A wildcard has no one to blame until every rank that could send has moved on.
  bool find_missing_senders(const Wait& wait, const Need& need) {
    const auto [entry, added] = all_moved_on_.try_emplace(need.group);
    const auto in_collective = [&](int rank) { return moved_on(rank, false); };
    if (added) {
      entry->second = std::any_of(need.ranks.begin(), need.ranks.end(), in_collective) &&
                      std::all_of(need.ranks.begin(), need.ranks.end(),
                                  [&](int rank) { return moved_on(rank, true); });
    }
    if (!entry->second ||
        evidence_.communicator(wait.rank, need.operation->communicator) == nullptr)
      return false;
    constexpr int most_examined = 64;
    if (++wildcards_examined_ > most_examined) return true;
    Suspects suspects = likely_senders(wait.rank, need);
    std::erase_if(suspects.ranks, [&](int rank) { return rank < 0 || !in_collective(rank); });
    if (suspects.ranks.empty()) {
      std::copy_if(need.ranks.begin(), need.ranks.end(), std::back_inserter(suspects.ranks),
                   in_collective);
    }
    Finding finding = moved_on_finding(wait, need, suspects.ranks);
    finding.message = sentence(fmt::format(
        "{}. {} Rank {} has moved on and {}", wait_phrase(evidence_, wait, need), suspects.reason,
        suspects.ranks.front(), evidence_.position(suspects.ranks.front())));
    findings_.add(std::move(finding), evidence_.key(wait.rank, need.operation->site));
    return true;
  }

  const Evidence& evidence_;
  const Matching& matching_;
  WaitGraph& graph_;
  Findings& findings_;
  std::map<int, bool> all_moved_on_;  // by group
  int wildcards_examined_ = 0;
};

}  // namespace

void find_unmatched_waits(const Evidence& evidence, const Matching& matching, WaitGraph& graph,
                          Findings& findings) {
  UnmatchedWaits(evidence, matching, graph, findings).run();
}

}  // namespace selvage::diagnose
