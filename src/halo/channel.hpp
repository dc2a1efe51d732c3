#pragma once

#include <mpi.h>

#include <cstddef>
#include <optional>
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

  // Where to pack the array whose values follow `preceding` bytes of each entry.
  std::span<std::byte* const> outgoing(std::size_t preceding);
  void start(int label);
  [[nodiscard]] std::optional<Disagreement> finish();
  std::span<const std::byte* const> incoming(std::size_t preceding);

  const std::string& chosen() const { return exchange_.chosen(); }

 private:
  std::vector<Peer> prepare(MPI_Comm comm, std::size_t entry_bytes);

  int me_;
  std::vector<Traffic> traffic_;
  bool labelled_;
  std::vector<std::vector<std::byte>> to_self_;  // these three in the order of the traffic
  std::vector<std::byte*> outgoing_;
  std::vector<const std::byte*> incoming_;
  Exchange exchange_;
  std::span<const double* const> arrived_;
  int label_ = 0;
};

}  // namespace selvage::halo
