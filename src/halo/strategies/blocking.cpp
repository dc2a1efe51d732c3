#include "halo/buffers.hpp"
#include "halo/strategies/built_in.hpp"

namespace selvage::halo {
namespace {

// Faulty on purpose: every rank sends first, so it moves on only while MPI buffers the messages.
class Blocking final : public BufferedStrategy {
 public:
  using BufferedStrategy::BufferedStrategy;

  void start() override {
    for (std::size_t i = 0; i < peers_.size(); ++i) {
      MPI_Send(send_[i], peers_[i].send_count, MPI_DOUBLE, peers_[i].rank, message_tag, comm_);
    }
  }

 private:
  void wait() override {
    for (std::size_t i = 0; i < peers_.size(); ++i) {
      MPI_Recv(receive_[i], peers_[i].receive_count, MPI_DOUBLE, peers_[i].rank, message_tag, comm_,
               MPI_STATUS_IGNORE);
    }
  }
};

}  // namespace

StrategyInfo blocking_strategy() {
  StrategyInfo info{
      "blocking", "Send to every peer, then Recv from every peer", make<Blocking>,
      "strategy 'blocking' is faulty on purpose: every rank sends before it receives, so it "
      "deadlocks once messages exceed the MPI library's eager limit"};
  info.needs_buffering = true;
  return info;
}

}  // namespace selvage::halo
