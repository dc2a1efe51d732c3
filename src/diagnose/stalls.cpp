#include <algorithm>
#include <set>
#include <tuple>

#include "diagnose/wait_graph.hpp"

namespace selvage::diagnose {
namespace {

bool among(const std::vector<int>& sorted, int rank) {
  return std::binary_search(sorted.begin(), sorted.end(), rank);
}

bool every_need(const Need& /*need*/) { return true; }
bool point_to_point(const Need& need) { return !need.collective(); }

// Each step takes the waits that it explains out of the graph, so a rank that only waits on a
// fault is in no cycle when the later steps look.
class StallFinder {
 public:
  StallFinder(const Evidence& evidence, const Matching& matching, const Mismatches& mismatches,
              Findings& findings)
      : evidence_(evidence),
        matching_(matching),
        findings_(findings),
        graph_(evidence, matching, mismatches),
        blamed_(evidence.size()) {
    for (int rank = 0; rank < evidence.size(); ++rank) blamed_[rank] = findings.names(rank);
    stall_explained_ = !mismatches.empty();
  }

  void run() {
    find_dead_ranks();
    find_ranks_outside();
    for_waits_in_cycles(&StallFinder::find_other_tag);
    for_waits_in_cycles(&StallFinder::find_peer_moved_on);
    for (const std::vector<int>& cycle : graph_.cycles(point_to_point)) report_deadlock(cycle);
    for (const std::vector<int>& cycle : graph_.cycles(every_need))
      report_crossed_collectives(cycle);
    if (!stall_explained_) find_undelivered();
  }

 private:
  void add(Finding finding, const std::string& line) {
    findings_.add(std::move(finding), line);
    stall_explained_ = true;
  }

  // "rank 0 waits in MPI_Wait at ..., for a receive from rank 1 (...) from MPI_Irecv at ..."
  std::string tell(const Wait& wait, const Need& need) const {
    std::string text =
        fmt::format("rank {} {}", wait.rank, evidence_.position(wait.rank, *wait.thread));
    if (need.operation == nullptr) return text;
    text += ", for " + evidence_.operation(wait.rank, *need.operation);
    if (need.operation->site != wait.thread->site) {
      text += " started by " + evidence_.line(wait.rank, need.operation->site);
    }
    return text;
  }

  std::string line_of(const Wait& wait) const {
    return evidence_.line(wait.rank, wait.thread->site);
  }

  std::vector<const Wait*> waits_of(int rank) {
    std::vector<const Wait*> found;
    for (const Wait& wait : graph_.waits()) {
      if (wait.rank == rank) found.push_back(&wait);
    }
    return found;
  }

  // " Rank 2 waits in ...", of a rank that needs this one; empty if none does.
  std::string witness(int rank) {
    std::string found;
    for (const Wait& wait : graph_.waits()) {
      if (wait.explained) continue;
      const bool peers_unknown = wait.needs.empty() && wait.under_way.empty() &&
                                 wait.thread->activity != Activity::file_io;
      if (peers_unknown && found.empty()) found = ' ' + sentence(tell(wait, {nullptr, {}}));
      for (const Need& need : wait.needs.empty() ? wait.under_way : wait.needs) {
        if (std::count(need.ranks.begin(), need.ranks.end(), rank) == 0) continue;
        if (found.empty() || !need.collective()) found = ' ' + sentence(tell(wait, need));
        if (!need.collective()) return found;
      }
    }
    return found;
  }

  std::string fate(const Record& record) const {
    const auto inside =
        std::find_if(record.threads.begin(), record.threads.end(),
                     [](const Thread& t) { return t.activity == Activity::inside; });
    const int site = inside != record.threads.end() ? inside->site
                     : record.threads.empty()       ? no_site
                                                    : record.threads.front().site;
    return fmt::format("{}{}, {} {}", record.ending_detail, step_phrase(record.step, record.stage),
                       inside != record.threads.end() ? "in" : "after",
                       evidence_.place(record.rank, site));
  }

  void find_dead_ranks() {
    for (int rank = 0; rank < evidence_.size(); ++rank) {
      if (!evidence_.dead(rank)) continue;
      stall_explained_ = true;
      const Record* record = evidence_.record(rank);
      if (record == nullptr) {
        add({Kind::absent_rank,
             {rank},
             fmt::format("Rank {} left no record when the others did: it was killed or suspended, "
                         "or its host is down or cannot reach the folder.{}",
                         rank, witness(rank)),
             "Look in the job's output and the host's log for why. SIGKILL most often comes from "
             "the kernel or the batch system, when memory runs out."},
            "lost");
      } else if (record->ending != Ending::mpi_error ||
                 !(blamed_[rank] || findings_.has(Kind::collective_mismatch))) {
        add({Kind::absent_rank,
             {rank},
             fmt::format("Rank {} {}.{}", rank, fate(*record), witness(rank)),
             "Find why this rank ended; the others only wait for it."},
            record->ending_detail);
      }
    }
  }

  void find_ranks_outside() {
    const bool nobody_waits = graph_.waits().empty() && evidence_.job().stopped &&
                              std::ssize(evidence_.records()) == evidence_.size();
    for (const Record* record : evidence_.records()) {
      const int rank = record->rank;
      const bool outside =
          std::all_of(record->threads.begin(), record->threads.end(),
                      [](const Thread& t) { return t.activity == Activity::outside; });
      if (!outside || !evidence_.idle(*record) || evidence_.dead(rank)) continue;
      const std::string waiting = nobody_waits ? " No rank is waiting in MPI." : witness(rank);
      if (waiting.empty()) continue;
      add({Kind::absent_rank,
           {rank},
           fmt::format("Rank {} {}.{}", rank, evidence_.position(rank), waiting),
           "Look at what this rank does after that call: a loop that does not end, input that does "
           "not come, or slow work. If it is only slow, raise the timeout."},
          record->threads.empty() ? "" : evidence_.line(rank, record->threads.front().site));
    }
  }

  using Search = bool (StallFinder::*)(const Wait&, const Need&, int peer);

  void for_waits_in_cycles(Search search) {
    for (const std::vector<int>& cycle : graph_.cycles(every_need)) {
      std::vector<Wait*> explained;
      for (Wait& wait : graph_.waits()) {
        if (!among(cycle, wait.rank)) continue;
        for (const Need& need : wait.needs) {
          for (const int peer : need.ranks) {
            if (!need.collective() && among(cycle, peer) && (this->*search)(wait, need, peer)) {
              explained.push_back(&wait);
            }
          }
        }
      }
      for (Wait* wait : explained) wait->explained = true;
    }
  }

  bool find_other_tag(const Wait& wait, const Need& need, int peer) {
    const Operation& receive = *need.operation;
    if (receive.role != Role::receive && receive.role != Role::probe) return false;
    for (const Surplus& left : matching_.surplus(wait.rank)) {
      if (left.sender != peer) continue;
      const std::string difference =
          left.communicator != receive.communicator
              ? "on " + evidence_.communicator_name(peer, left.communicator)
              : fmt::format("with tag {}", left.tag);
      add({Kind::unmatched_message,
           {wait.rank, peer},
           sentence(fmt::format("{}, but rank {} sent {} that nothing receives, {}, in {}",
                                tell(wait, need), peer, counted(left.count, "message"), difference,
                                evidence_.place(peer, left.channel->site))),
           "Make the send and the receive agree on tag and communicator. If both messages are "
           "meant, receive them in the order in which they are sent."},
          evidence_.line(peer, left.channel->site));
      return true;
    }
    return false;
  }

  bool find_peer_moved_on(const Wait& wait, const Need& need, int peer) {
    // A wildcard has no one peer to blame until every rank that could send has moved on.
    const auto moved_on = [&](int rank) {
      const std::vector<const Wait*> theirs = waits_of(rank);
      return !theirs.empty() && std::all_of(theirs.begin(), theirs.end(), [&](const Wait* other) {
        return !other->needs.empty() &&
               (std::none_of(other->needs.begin(), other->needs.end(), point_to_point) ||
                (need.any_will_do && other->needs[0].any_will_do));
      });
    };
    const std::vector<const Wait*> theirs = waits_of(peer);
    if (!moved_on(peer) || !theirs[0]->needs[0].collective()) return false;
    if (need.any_will_do && !std::all_of(need.ranks.begin(), need.ranks.end(), moved_on))
      return false;
    add({Kind::unmatched_message,
         {wait.rank, peer},
         sentence(fmt::format("{}, but rank {} has moved on and {}", tell(wait, need), peer,
                              evidence_.position(peer))),
         "Give every send one receive, and start both before the collective. Look for a branch or "
         "a loop bound that differs between the two ranks, or for neighbour lists that disagree."},
        evidence_.line(wait.rank, need.operation->site));
    return true;
  }

  // The first wait of a rank for a rank of the cycle. Every rank of a cycle has one.
  std::pair<const Wait*, const Need*> link_in(const std::vector<int>& cycle, int rank,
                                              bool (*counts)(const Need&), int& next) {
    for (const Wait* wait : waits_of(rank)) {
      for (const Need& need : wait->needs) {
        const auto found =
            std::find_first_of(need.ranks.begin(), need.ranks.end(), cycle.begin(), cycle.end());
        if (!counts(need) || found == need.ranks.end()) continue;
        next = *found;
        return {wait, &need};
      }
    }
    return {};
  }

  void explain(const std::vector<int>& cycle) {
    for (Wait& wait : graph_.waits()) wait.explained = wait.explained || among(cycle, wait.rank);
  }

  void report_deadlock(const std::vector<int>& cycle) {
    constexpr std::size_t most_told = 3;
    std::string message = cycle.size() == 1
                              ? "A rank waits for itself:"
                              : sentence(ranks_phrase(cycle) + " wait for each other");
    std::set<std::string> lines;
    std::set<int> seen;
    bool sends = false;
    for (int rank = cycle.front(), next = 0; seen.insert(rank).second; rank = next) {
      const auto [wait, need] = link_in(cycle, rank, point_to_point, next);
      sends = sends || need->operation->role == Role::send;
      const bool new_line = lines.insert(line_of(*wait)).second;
      if (seen.size() <= 2 || (new_line && lines.size() <= most_told))
        message += ' ' + sentence(tell(*wait, *need));
    }
    add({Kind::deadlock, cycle, message,
         sends
             ? "A send may block until its receive is posted, and does when the message is large. "
               "Use MPI_Sendrecv, or post MPI_Irecv before sending, or let every other rank "
               "receive first."
             : "Each rank waits before it has done what the next one waits for. Use MPI_Sendrecv, "
               "or start all sends and receives with MPI_Isend and MPI_Irecv before waiting."},
        *lines.begin());
    explain(cycle);
  }

  // Ranks that are in collectives of different communicators, each of which needs the others.
  void report_crossed_collectives(const std::vector<int>& cycle) {
    std::map<std::uint64_t, std::vector<int>> camps;
    std::map<std::uint64_t, std::string> examples;
    bool collectives_only = true;
    for (const int rank : cycle) {
      int next = 0;
      const auto [wait, need] = link_in(cycle, rank, every_need, next);
      const std::uint64_t id = need->operation != nullptr ? need->operation->communicator : 0;
      collectives_only = collectives_only && need->collective();
      camps[id].push_back(rank);
      if (!examples.contains(id) && examples.size() < 3)
        examples[id] = sentence(tell(*wait, *need));
    }
    std::vector<std::vector<int>> by_size;
    by_size.reserve(camps.size());
    for (const auto& [id, ranks] : camps) by_size.push_back(ranks);
    std::sort(by_size.begin(), by_size.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
    std::vector<int> named = cycle;
    if (collectives_only && by_size.size() > 1 && by_size[0].size() > by_size[1].size()) {
      std::erase_if(named, [&](int rank) { return among(by_size[0], rank); });
    }
    std::string message = sentence(ranks_phrase(cycle) + " wait for each other");
    for (const auto& [id, example] : examples) message += ' ' + example;
    add({collectives_only ? Kind::collective_mismatch : Kind::deadlock, named, message,
         "Ranks that share several communicators must call their collectives in the same order, "
         "and must not wait for a message that is sent only after one."},
        message);
  }

  bool apart(int rank, int peer) const {
    const Record* a = evidence_.record(rank);
    const Record* b = evidence_.record(peer);
    return a->host != b->host || a->network != b->network;
  }

  static bool only_under_way(const Wait& wait) {
    return !wait.explained && wait.needs.empty() && wait.thread->activity != Activity::file_io;
  }

  // Waits whose peers have done their part. Which request of several is incomplete is unknown, so
  // the likeliest are named: those between hosts, of messages, and with a peer that is held too.
  void find_undelivered() {
    std::vector<bool> held(evidence_.size());
    for (const Wait& wait : graph_.waits())
      held[wait.rank] = held[wait.rank] || only_under_way(wait);
    std::map<std::tuple<bool, bool, bool>, std::vector<std::pair<const Wait*, const Need*>>>
        suspects;
    for (const Wait& wait : graph_.waits()) {
      for (const Need& need : wait.under_way) {
        if (!only_under_way(wait) || !all_still(wait, need)) continue;
        const bool between_hosts = std::any_of(need.ranks.begin(), need.ranks.end(),
                                               [&](int peer) { return apart(wait.rank, peer); });
        suspects[{between_hosts, !need.collective(), held[need.ranks.front()]}].emplace_back(&wait,
                                                                                             &need);
      }
    }
    if (suspects.empty()) return;
    for (const auto& [wait, need] : suspects.rbegin()->second) {
      report_undelivered(*wait, *need, std::get<0>(suspects.rbegin()->first));
    }
  }

  bool all_still(const Wait& wait, const Need& need) const {
    return !blamed_[wait.rank] && std::all_of(need.ranks.begin(), need.ranks.end(), [&](int peer) {
      const Record* record = evidence_.record(peer);
      return record != nullptr && evidence_.idle(*record) && !blamed_[peer];
    });
  }

  void report_undelivered(const Wait& wait, const Need& need, bool between_hosts) {
    std::vector<int> ranks = need.ranks;
    ranks.push_back(wait.rank);
    sort_unique(ranks);
    if (need.collective() && !between_hosts) {
      return add(
          {Kind::collective_mismatch, ranks,
           sentence(tell(wait, need) + ", which every rank has started and which does not end"),
           "Compare the arguments that are not recorded: the counts and displacements of "
           "each pair of ranks, and the neighbours of a topology."},
          "unfinished");
    }
    std::map<std::pair<std::string, std::string>, std::vector<int>> hosts;
    for (const int rank : ranks) {
      hosts[{evidence_.record(rank)->host, evidence_.record(rank)->network}].push_back(rank);
    }
    std::string sides;
    for (const auto& [host, there] : hosts) {
      sides +=
          fmt::format("{}{} on {}", sides.empty() ? "" : "; ", ranks_phrase(there), host.first);
    }
    add({Kind::undelivered_message, ranks,
         sentence(fmt::format("{}. {} started it, yet it does not complete ({})", tell(wait, need),
                              need.collective() ? "Every rank has" : "Both ends have", sides)),
         "The calls agree, so suspect the network or the MPI library: check the link between these "
         "hosts, or try another transport. Restart from the last checkpoint."},
        "");
  }

  const Evidence& evidence_;
  const Matching& matching_;
  Findings& findings_;
  WaitGraph graph_;
  std::vector<bool> blamed_;  // by a finding that came before these
  bool stall_explained_ = false;
};

}  // namespace

void find_stalls(const Evidence& evidence, const Matching& matching, const Mismatches& mismatches,
                 Findings& findings) {
  StallFinder(evidence, matching, mismatches, findings).run();
}

}  // namespace selvage::diagnose
