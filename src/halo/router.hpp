#pragma once

#include <mpi.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "halo/channel.hpp"
#include "halo/predictor.hpp"

namespace selvage::halo {

// One kind of exchange: an operation on arrays of certain types. All ranks number them alike.
struct Route {
  int label;
  Operation operation;
  std::vector<Signature> signatures;
  std::size_t entry_bytes;
  std::size_t channel_number;
  Channel* channel;
};

// Finds the channel for an exchange, and makes sure that the neighbours take the same one.
//
// Ranks that took different channels would wait for ever. So every exchange begins on the channel
// that all predict from the exchanges before it. Nearly always that is the right one, and the label
// travels with the data. Otherwise it first carries the label alone.
class Router {
 public:
  // Collective. `comm` and `geometry` must outlive it.
  Router(MPI_Comm comm, const Geometry& geometry, const StrategyInfo& strategy);

  // Null if no exchange has been like this one.
  const Route* find(Operation operation, std::span<const Signature> signatures) const;

  // Collective among neighbours. The next exchange must be on this route's channel.
  void take(const Route& route) {
    if (labels_only_ || route.channel_number != predictor_.next()) announce(route);
    predictor_.record(route.channel_number);
  }

  // Collective, and so are the errors of `check`. Sets a route up and takes it.
  const Route& take_new(Operation operation, std::span<const Signature> signatures,
                        const std::function<void()>& check);

  // Finishes the route's exchange, and throws bad input if a neighbour was on another route.
  void finish(const Route& route) {
    if (const Disagreement* other = route.channel->finish()) fail(route, *other);
  }

  // Throws bad input if that has ever happened: the ranks may then be out of step.
  void require_in_step() const {
    if (!failure_.empty()) throw bad_input("the plan can only be freed, since {}", failure_);
  }

 private:
  void announce(const Route& route);
  const Disagreement* announce(int label);
  [[noreturn]] void fail(const Route& mine, const Disagreement& other);
  [[noreturn]] void fail(const std::string& mine, const Disagreement& other);
  std::size_t channel_for(bool reverse, std::size_t entry_bytes);
  std::vector<Traffic> labelled_traffic(bool reverse) const;

  MPI_Comm comm_;
  const Geometry& geometry_;
  std::string strategy_;
  std::vector<int> label_peers_;  // ranks with which only labels are exchanged
  // A user's routine gets messages without labels, as does a strategy that may spoil them.
  std::optional<Channel> labels_only_;
  std::deque<Channel> channels_;
  std::deque<Route> routes_;
  Predictor predictor_;
  std::string failure_;
};

}  // namespace selvage::halo
