#pragma once

#include <mpi.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "halo/exchange.hpp"
#include "halo/geometry.hpp"

namespace selvage::halo {

// A neighbour whose message had another label than this rank's.
struct Disagreement {
  int rank = 0;
  int label = 0;
};

// The messages of a plan for one direction and one number of bytes in an entry. A message holds
// one array's entries after another's, and may end with a label that says which arrays they are.
class Channel {
 public:
  // Collective, at the cost of an Exchange.
  Channel(MPI_Comm comm, std::vector<Traffic> traffic, std::size_t entry_bytes, bool labelled,
          std::string_view strategy);

  // The steps of an exchange, in order. The places are those of the array whose values follow
  // `preceding` bytes of each entry.
  void open(int label);
  std::span<std::byte* const> outgoing(std::size_t preceding) {
    return places(outgoing_, &Traffic::sent, preceding, parts_out_);
  }
  void start() { exchange_.start(); }
  // Null if every neighbour had this rank's label.
  [[nodiscard]] const Disagreement* finish();
  std::span<const std::byte* const> incoming(std::size_t preceding) {
    return places(incoming_, &Traffic::received, preceding, parts_in_);
  }

  const std::string& chosen() const { return exchange_.chosen(); }

 private:
  std::vector<Peer> prepare(MPI_Comm comm, std::size_t entry_bytes);

  template <class Byte>
  std::span<Byte* const> places(const std::vector<Byte*>& messages, std::size_t Traffic::*entries,
                                std::size_t preceding, std::vector<Byte*>& parts) const {
    if (preceding == 0) return messages;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      parts[i] = messages[i] + traffic_[i].*entries * preceding;
    }
    return parts;
  }

  int me_;
  std::vector<Traffic> traffic_;
  bool labelled_;
  std::vector<std::vector<std::byte>> to_self_;  // these five in the order of the traffic
  std::vector<std::byte*> outgoing_;
  std::vector<const std::byte*> incoming_;
  std::vector<std::byte*> parts_out_;
  std::vector<const std::byte*> parts_in_;
  std::vector<std::size_t> traffic_of_peer_;
  Exchange exchange_;
  int label_ = 0;
  Disagreement disagreement_;
};

}  // namespace selvage::halo
