#include "halo/channel.hpp"

#include <climits>
#include <utility>

#include "comm/agree.hpp"

namespace selvage::halo {

Channel::Channel(MPI_Comm comm, std::vector<Traffic> traffic, std::size_t entry_bytes,
                 bool labelled, std::string_view strategy)
    : me_(comm::rank(comm)),
      traffic_(std::move(traffic)),
      labelled_(labelled),
      to_self_(traffic_.size()),
      outgoing_(traffic_.size()),
      incoming_(traffic_.size()),
      exchange_(comm, prepare(comm, entry_bytes), strategy) {}

// Messages are whole doubles, whatever they hold.
std::vector<Peer> Channel::prepare(MPI_Comm comm, std::size_t entry_bytes) {
  const auto doubles = [&](std::size_t entries) {
    if (entries > 0 && entry_bytes > (INT_MAX - 1) * sizeof(double) / entries) {
      throw bad_input("rank {} has a message of over 16 GiB", me_);
    }
    return static_cast<int>((entries * entry_bytes + 7) / sizeof(double)) + (labelled_ ? 1 : 0);
  };
  return comm::agree(comm, [&] {
    std::vector<Peer> peers;
    for (std::size_t i = 0; i < traffic_.size(); ++i) {
      const Traffic& one = traffic_[i];
      if (one.rank == me_) {
        to_self_[i].resize(one.sent * entry_bytes);
      } else {
        peers.push_back({one.rank, doubles(one.sent), doubles(one.received)});
      }
    }
    return peers;
  });
}

std::span<std::byte* const> Channel::outgoing(std::size_t preceding) {
  double* const* next = exchange_.outgoing().data();
  for (std::size_t i = 0; i < traffic_.size(); ++i) {
    auto* message =
        traffic_[i].rank == me_ ? to_self_[i].data() : reinterpret_cast<std::byte*>(*next++);
    outgoing_[i] = message + traffic_[i].sent * preceding;
  }
  return outgoing_;
}

void Channel::start(int label) {
  label_ = label;
  if (labelled_) {
    double* const* next = exchange_.outgoing().data();
    for (const Peer& peer : exchange_.pattern().peers) (*next++)[peer.send_count - 1] = label;
  }
  exchange_.start();
}

std::optional<Disagreement> Channel::finish() {
  arrived_ = exchange_.finish();
  if (!labelled_) return std::nullopt;
  const double* const* next = arrived_.data();
  for (const Peer& peer : exchange_.pattern().peers) {
    const double theirs = (*next++)[peer.receive_count - 1];
    if (theirs != label_) return Disagreement{peer.rank, static_cast<int>(theirs)};
  }
  return std::nullopt;
}

std::span<const std::byte* const> Channel::incoming(std::size_t preceding) {
  const double* const* next = arrived_.data();
  for (std::size_t i = 0; i < traffic_.size(); ++i) {
    const auto* message =
        traffic_[i].rank == me_ ? to_self_[i].data() : reinterpret_cast<const std::byte*>(*next++);
    incoming_[i] = message + traffic_[i].received * preceding;
  }
  return incoming_;
}

}  // namespace selvage::halo
