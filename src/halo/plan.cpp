#include "halo/plan.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <list>
#include <utility>

#include "comm/agree.hpp"
#include "halo/exchange.hpp"
#include "halo/neighbours.hpp"
#include "halo/packing.hpp"

namespace selvage::halo {
namespace {

// What is exchanged with one rank, which may be this one.
struct Link {
  int rank;
  Selection owned;
  Selection ghosts;

  const Selection& source(bool sum) const { return sum ? ghosts : owned; }
  const Selection& target(bool sum) const { return sum ? owned : ghosts; }
};

// The buffers for one size of entry and one direction.
struct Route {
  std::size_t entry_bytes;
  bool sum;
  Exchange exchange;
  std::vector<std::byte> to_self;
};

// What a start was given.
struct Shape {
  selvage_halo_type type = SELVAGE_HALO_DOUBLE;
  int block = 1;
  bool sum = false;

  std::size_t entry_bytes() const { return bytes_of(type) * block; }
};

// Collective.
comm::Communicator private_copy(MPI_Comm comm) {
  comm::require_usable(comm);
  comm::pace_for(comm);  // remembered, so every later plan and route has it at no cost
  return comm::duplicate(comm);
}

}  // namespace

class Plan::Parts {
 public:
  Parts(MPI_Comm comm, const std::vector<Neighbour>& listed, std::string_view strategy,
        int first_index)
      : comm_(private_copy(comm)), me_(comm::rank(comm_)) {
    std::vector<Neighbour> neighbours = join_and_check(comm_, listed, first_index);
    sort_by_ghost(comm_, neighbours);
    for (Neighbour& neighbour : neighbours) {
      const Link& link =
          links_.emplace_back(Link{neighbour.rank, Selection(std::move(neighbour.send)),
                                   Selection(std::move(neighbour.receive))});
      extent_ = std::max({extent_, link.owned.extent(), link.ghosts.extent()});
    }
    const StrategyInfo info = require_strategy(comm_, strategy);
    strategy_ = info.name;
    if (!info.safe() && me_ == 0) {
      std::fprintf(stderr, "selvage: warning: %s\n", info.warning.c_str());
    }
  }

  void start(const void* array, std::size_t length, Shape shape) {
    if (latest_ != nullptr && latest_->exchange.under_way()) {
      throw bad_input("rank {} started an exchange before finishing the plan's previous one", me_);
    }
    latest_ = &route_for(array, length, shape);
    shape_ = shape;
    double* const* next = latest_->exchange.outgoing().data();
    for (const Link& link : links_) {
      auto* message =
          link.rank == me_ ? latest_->to_self.data() : reinterpret_cast<std::byte*>(*next++);
      link.source(shape.sum).gather(static_cast<const std::byte*>(array), latest_->entry_bytes,
                                    message);
    }
    latest_->exchange.start();
  }

  void finish(void* array, selvage_halo_type type, std::size_t length) {
    if (latest_ == nullptr || !latest_->exchange.under_way()) {
      throw bad_input("rank {} finished an exchange that it had not started", me_);
    }
    if (type != shape_.type) {
      throw bad_input("rank {} finished an exchange with another type than it started with", me_);
    }
    check(array, length, shape_);
    const double* const* next = latest_->exchange.finish().data();
    for (const Link& link : links_) {
      const auto* message =
          link.rank == me_ ? latest_->to_self.data() : reinterpret_cast<const std::byte*>(*next++);
      if (shape_.sum) {
        link.owned.add(message, type, shape_.block, static_cast<std::byte*>(array));
      } else {
        link.ghosts.scatter(message, latest_->entry_bytes, static_cast<std::byte*>(array));
      }
    }
  }

  const std::string& chosen() const {
    return latest_ != nullptr ? latest_->exchange.chosen() : strategy_;
  }

 private:
  void check(const void* array, std::size_t length, Shape shape) const {
    if (bytes_of(shape.type) == 0) throw bad_input("rank {} gives an unknown type of value", me_);
    if (shape.block < 1) {
      throw bad_input("rank {} gives a block size of {}; it must be at least 1", me_, shape.block);
    }
    if ((array != nullptr ? length : 0) < extent_ * shape.block) {
      throw bad_input("the array on rank {} has {} values, but its indices need {} entries of {}",
                      me_, array != nullptr ? length : 0, extent_, shape.block);
    }
  }

  // Collective if the route is new, and then so are its errors.
  Route& route_for(const void* array, std::size_t length, Shape shape) {
    for (Route& route : routes_) {
      if (route.entry_bytes == shape.entry_bytes() && route.sum == shape.sum) {
        check(array, length, shape);
        return route;
      }
    }
    std::array<int, 3> first{shape.type, shape.block, shape.sum ? 1 : 0};
    const std::array<int, 3> mine = first;
    MPI_Bcast(first.data(), 3, MPI_INT, 0, comm_);
    std::vector<std::byte> to_self;
    std::vector<Peer> peers = comm::agree(comm_, [&] {
      check(array, length, shape);
      if (mine != first) {
        throw bad_input("ranks 0 and {} start an exchange with different {}", me_,
                        mine[0] != first[0]   ? "types"
                        : mine[1] != first[1] ? "block sizes"
                                              : "directions");
      }
      return peers_for(shape, to_self);
    });
    return routes_.emplace_back(Route{shape.entry_bytes(), shape.sum,
                                      Exchange(comm_, std::move(peers), strategy_),
                                      std::move(to_self)});
  }

  // Messages are whole doubles, whatever they hold.
  std::vector<Peer> peers_for(Shape shape, std::vector<std::byte>& to_self) const {
    const auto doubles = [&](const Selection& entries) {
      const std::size_t count = (entries.size() * shape.entry_bytes() + 7) / sizeof(double);
      if (count > INT_MAX) throw bad_input("rank {} has a message of over 16 GiB", me_);
      return static_cast<int>(count);
    };
    std::vector<Peer> peers;
    for (const Link& link : links_) {
      if (link.rank == me_) {
        to_self.resize(link.owned.size() * shape.entry_bytes());
      } else {
        peers.push_back(
            {link.rank, doubles(link.source(shape.sum)), doubles(link.target(shape.sum))});
      }
    }
    return peers;
  }

  comm::Communicator comm_;
  int me_;
  std::vector<Link> links_;  // by ascending rank
  std::size_t extent_ = 0;
  std::string strategy_;
  std::list<Route> routes_;
  Route* latest_ = nullptr;
  Shape shape_;
};

Plan::Plan(MPI_Comm comm, const std::vector<Neighbour>& neighbours, std::string_view strategy,
           int first_index)
    : parts_(std::make_unique<Parts>(comm, neighbours, strategy, first_index)) {}

Plan Plan::from_global(MPI_Comm comm, std::span<const std::int64_t> owned,
                       std::span<const std::int64_t> ghosts, std::string_view strategy) {
  const comm::Communicator own = private_copy(comm);
  return {own, neighbours_from_global(own, owned, ghosts), strategy};
}

Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

void Plan::start(const void* array, selvage_halo_type type, std::size_t length, int block) {
  parts_->start(array, length, {type, block, false});
}

void Plan::start_sum(const void* array, selvage_halo_type type, std::size_t length, int block) {
  parts_->start(array, length, {type, block, true});
}

void Plan::finish(void* array, selvage_halo_type type, std::size_t length) {
  parts_->finish(array, type, length);
}

const std::string& Plan::chosen() const { return parts_->chosen(); }

}  // namespace selvage::halo
