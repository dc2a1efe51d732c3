#include "halo/buffers.hpp"
#include "halo/strategies/built_in.hpp"

namespace selvage::halo {
namespace {

class Sendrecv final : public BufferedStrategy {
 public:
  explicit Sendrecv(const Pattern& pattern)
      : BufferedStrategy(pattern), order_(meeting_order(pattern)) {}

  void start() override {
    for (const int i : order_) {
      const Peer& peer = peers_[i];
      MPI_Sendrecv(send_[i], peer.send_count, MPI_DOUBLE, peer.rank, message_tag, receive_[i],
                   peer.receive_count, MPI_DOUBLE, peer.rank, message_tag, comm_,
                   MPI_STATUS_IGNORE);
    }
  }

 private:
  std::vector<int> order_;
};

}  // namespace

StrategyInfo sendrecv_strategy() {
  return {"sendrecv", "Sendrecv with one peer at a time, on a schedule", make<Sendrecv>};
}

}  // namespace selvage::halo
