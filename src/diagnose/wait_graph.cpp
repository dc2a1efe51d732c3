#include "diagnose/wait_graph.hpp"

#include <algorithm>

namespace selvage::diagnose {
namespace {

class WaitBuilder {
 public:
  WaitBuilder(const Evidence& evidence, const Matching& matching, const Mismatches& mismatches)
      : evidence_(evidence), matching_(matching), mismatches_(mismatches) {}

  Wait build(const Record& record, const Thread& thread) const {
    Wait wait{record.rank, &thread, {}, {}};
    if (record.ending == Ending::finalize) add_finalize(wait);
    for (const Operation& operation : thread.awaits) add(wait, operation);
    // An unreceived send may have been buffered. It is the obstacle only if nothing else is.
    const auto may_be_buffered = [](const Need& need) {
      return need.operation != nullptr && need.operation->role == Role::send &&
             !need.operation->synchronous;
    };
    if (thread.needs_all && !std::all_of(wait.needs.begin(), wait.needs.end(), may_be_buffered)) {
      std::erase_if(wait.needs, may_be_buffered);
    }
    return wait;
  }

 private:
  std::vector<int> others(int rank, std::uint64_t id) const {
    const Communicator* own = evidence_.communicator(rank, id);
    std::vector<int> ranks = own != nullptr ? own->members.ranks() : std::vector<int>{};
    std::erase_if(ranks, [&](int r) { return r == rank || r < 0 || r >= evidence_.size(); });
    return ranks;
  }

  void add_finalize(Wait& wait) const {
    Need need{nullptr, {}};
    for (int rank = 0; rank < evidence_.size(); ++rank) {
      const Record* other = evidence_.record(rank);
      if (other == nullptr || other->ending != Ending::finalize) need.ranks.push_back(rank);
    }
    if (!need.ranks.empty()) wait.needs.push_back(need);
  }

  void add(Wait& wait, const Operation& operation) const {
    if (operation.cancelled && operation.role == Role::send) wait.explained = true;
    if (operation.role == Role::collective) return add_collective(wait, operation);
    if (operation.peer < any_peer || operation.peer >= evidence_.size()) return;  // no_peer too
    switch (operation.role) {
      case Role::send:
      case Role::receive:
      case Role::probe:
        return add_message(wait, operation);
      case Role::epoch:
        if (operation.peer == any_peer) return;
        return (epoch_opened(wait.rank, operation) ? wait.under_way : wait.needs)
            .push_back({&operation, {operation.peer}});
      case Role::lock:
        return add_lock(wait, operation);
      case Role::flag:
        if (operation.peer != any_peer) wait.needs.push_back({&operation, {operation.peer}});
        return;
      default:
        return;
    }
  }

  void add_message(Wait& wait, const Operation& operation) const {
    if (matching_.state(wait.rank, operation) == Matching::State::matched) {
      const bool send = operation.role == Role::send;
      wait.under_way.push_back({&operation, {send ? operation.peer : matching_.sender(operation)}});
    } else if (operation.peer != any_peer) {
      wait.needs.push_back({&operation, {operation.peer}});
    } else if (evidence_.communicator(wait.rank, operation.communicator) != nullptr) {
      std::vector<int> senders = others(wait.rank, operation.communicator);
      if (senders.empty()) senders.push_back(wait.rank);
      wait.needs.push_back({&operation, senders, true});
    }
  }

  void add_collective(Wait& wait, const Operation& operation) const {
    if (mismatches_.contains(operation.communicator)) wait.explained = true;
    const std::vector<int> members = others(wait.rank, operation.communicator);
    std::vector<int> late;
    for (const int rank : members) {
      const Communicator* theirs = evidence_.communicator(rank, operation.communicator);
      if (theirs == nullptr || theirs->collectives < operation.ordinal) late.push_back(rank);
    }
    if (!late.empty()) {
      wait.needs.push_back({&operation, late});
    } else if (!members.empty()) {
      wait.under_way.push_back({&operation, members});
    }
  }

  bool epoch_opened(int rank, const Operation& operation) const {
    const Communicator* theirs = evidence_.communicator(operation.peer, operation.communicator);
    return theirs != nullptr &&
           std::any_of(theirs->sent.begin(), theirs->sent.end(), [&](const Channel& channel) {
             return channel.peer == rank && channel.tag == operation.tag &&
                    channel.count >= operation.ordinal;
           });
  }

  void add_lock(Wait& wait, const Operation& operation) const {
    const std::vector<int> members = others(wait.rank, operation.communicator);
    std::vector<int> holders;
    for (const int rank : members) {
      const Communicator* theirs = evidence_.communicator(rank, operation.communicator);
      if (theirs == nullptr) continue;
      if (std::any_of(theirs->locks.begin(), theirs->locks.end(), [&](const HeldLock& held) {
            return (held.exclusive || operation.exclusive) &&
                   (held.peer == operation.peer || held.peer == any_peer ||
                    operation.peer == any_peer);
          })) {
        holders.push_back(rank);
      }
    }
    if (!holders.empty()) {
      wait.needs.push_back({&operation, holders});
    } else {
      wait.under_way.push_back(
          {&operation, operation.peer == any_peer ? members : std::vector{operation.peer}});
    }
  }

  const Evidence& evidence_;
  const Matching& matching_;
  const Mismatches& mismatches_;
};

using Edges = std::vector<std::vector<int>>;

// Appends the ranks that `start` reaches and that are not yet seen, each after all that it reaches.
void visit(const Edges& edges, int start, std::vector<bool>& seen, std::vector<int>& order) {
  if (seen[start]) return;
  seen[start] = true;
  std::vector<std::pair<int, std::size_t>> path{{start, 0}};
  while (!path.empty()) {
    auto& [rank, done] = path.back();
    if (done == edges[rank].size()) {
      order.push_back(rank);
      path.pop_back();
    } else if (const int next = edges[rank][done++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

// Kosaraju's strongly connected components, but only those that hold a cycle.
std::vector<std::vector<int>> cyclic_components(const Edges& edges) {
  const int size = static_cast<int>(edges.size());
  Edges reversed(size);
  std::vector<bool> seen(size);
  std::vector<int> order;
  for (int rank = 0; rank < size; ++rank) {
    for (const int next : edges[rank]) reversed[next].push_back(rank);
    visit(edges, rank, seen, order);
  }
  seen.assign(size, false);
  std::vector<std::vector<int>> components;
  for (auto rank = order.rbegin(); rank != order.rend(); ++rank) {
    std::vector<int> component;
    visit(reversed, *rank, seen, component);
    const bool own_peer = std::count(edges[*rank].begin(), edges[*rank].end(), *rank) > 0;
    if (component.empty() || (component.size() == 1 && !own_peer)) continue;
    sort_unique(component);
    components.push_back(component);
  }
  std::sort(components.begin(), components.end());
  return components;
}

}  // namespace

WaitGraph::WaitGraph(const Evidence& evidence, const Matching& matching,
                     const Mismatches& mismatches)
    : size_(evidence.size()), still_(size_) {
  const WaitBuilder builder(evidence, matching, mismatches);
  for (const Record* record : evidence.records()) {
    if (evidence.dead(record->rank)) continue;
    for (const Thread& thread : record->threads) {
      if (!evidence.stuck(*record, thread)) continue;
      waits_.push_back(builder.build(*record, thread));
      still_[record->rank] = evidence.idle(*record);
    }
  }
}

// Frees every rank that could go on if those that are free did their part, until none is left.
std::vector<bool> WaitGraph::hopeless(const std::function<bool(const Need&)>& counts) const {
  std::vector<bool> held = still_;
  const auto blocks = [&](const Need& need) {
    const auto blocked =
        std::count_if(need.ranks.begin(), need.ranks.end(), [&](int rank) { return held[rank]; });
    return counts(need) && (need.any_will_do ? blocked == std::ssize(need.ranks) : blocked > 0);
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const Wait& wait : waits_) {
      if (!held[wait.rank]) continue;
      const auto blocking = std::count_if(wait.needs.begin(), wait.needs.end(), blocks);
      const bool has_a_way_out =
          !wait.thread->needs_all && (blocking < std::ssize(wait.needs) || !wait.under_way.empty());
      if (wait.explained || blocking == 0 || has_a_way_out) {
        held[wait.rank] = false;
        changed = true;
      }
    }
  }
  return held;
}

std::vector<std::vector<int>> WaitGraph::cycles(
    const std::function<bool(const Need&)>& counts) const {
  const std::vector<bool> held = hopeless(counts);
  Edges edges(size_);
  for (const Wait& wait : waits_) {
    for (const Need& need : wait.needs) {
      if (!held[wait.rank] || !counts(need)) continue;
      std::copy_if(need.ranks.begin(), need.ranks.end(), std::back_inserter(edges[wait.rank]),
                   [&](int rank) { return held[rank]; });
    }
  }
  return cyclic_components(edges);
}

}  // namespace selvage::diagnose
