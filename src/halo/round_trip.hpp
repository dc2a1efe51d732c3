#pragma once

#include <algorithm>
#include <span>

#include "halo/strategy.hpp"

namespace selvage::halo {

// One exchange as it should be timed: every message is written from `scratch` and read back into
// it, since `shared` moves its data only then. `scratch` must hold the longest message.
template <class Mover>
void round_trip(Mover& mover, std::span<const Peer> peers, std::span<double> scratch) {
  const std::span<double* const> outgoing = mover.outgoing();
  for (std::size_t i = 0; i < peers.size(); ++i) {
    std::copy_n(scratch.data(), peers[i].send_count, outgoing[i]);
  }
  mover.start();
  const std::span<const double* const> incoming = mover.finish();
  for (std::size_t i = 0; i < peers.size(); ++i) {
    std::copy_n(incoming[i], peers[i].receive_count, scratch.data());
  }
}

}  // namespace selvage::halo
