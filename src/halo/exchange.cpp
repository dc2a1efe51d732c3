#include "halo/exchange.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "base/stopwatch.hpp"
#include "comm/agree.hpp"
#include "halo/buffers.hpp"
#include "halo/strategies/auto.hpp"

namespace selvage::halo {
namespace {

// MPI takes counts and displacements as int.
constexpr std::size_t most_bytes_each_way = std::size_t{INT_MAX} * sizeof(double);

struct Counts {
  int send = -1;  // for a rank that is no peer
  int receive = -1;
};

std::vector<Counts> counts_by_rank(const std::vector<Peer>& peers, int me, int ranks) {
  std::vector<Counts> counts(ranks);
  std::size_t sent = 0;
  std::size_t received = 0;
  for (const Peer& peer : peers) {
    if (peer.rank < 0 || peer.rank >= ranks || peer.rank == me || counts[peer.rank].send >= 0) {
      throw bad_input("rank {} lists rank {} as a peer; peers are other ranks below {}, each once",
                      me, peer.rank, ranks);
    }
    if (peer.send_count < 0 || peer.receive_count < 0) {
      throw bad_input("rank {} gives a negative count for rank {}", me, peer.rank);
    }
    counts[peer.rank] = {peer.send_count, peer.receive_count};
    sent += padded_bytes(peer.send_count);
    received += padded_bytes(peer.receive_count);
  }
  if (std::max(sent, received) > most_bytes_each_way) {
    throw bad_input("rank {} would move over 16 GiB each way in one exchange", me);
  }
  return counts;
}

void compare_counts(const std::vector<Counts>& mine, const std::vector<Counts>& theirs, int me) {
  for (int rank = 0; rank < static_cast<int>(mine.size()); ++rank) {
    if (mine[rank].send < 0 || mine[rank].send == theirs[rank].receive) continue;
    if (theirs[rank].receive < 0) {
      throw bad_input("rank {0} lists rank {1} as a peer, but rank {1} does not list rank {0}", me,
                      rank);
    }
    throw bad_input("rank {0} sends {2} doubles to rank {1}, but rank {1} expects {3}", me, rank,
                    mine[rank].send, theirs[rank].receive);
  }
}

// Collective.
void check_everywhere(const Pattern& pattern) {
  const int me = comm::rank(pattern.comm);
  const std::vector<Counts> mine = comm::agree(
      pattern.comm, [&] { return counts_by_rank(pattern.peers, me, comm::size(pattern.comm)); });
  std::vector<Counts> theirs(mine.size());
  MPI_Alltoall(mine.data(), 2, MPI_INT, theirs.data(), 2, MPI_INT, pattern.comm);
  comm::agree(pattern.comm, [&] { compare_counts(mine, theirs, me); });
}

}  // namespace

Exchange::Exchange(MPI_Comm comm, std::vector<Peer> peers, std::string_view strategy) {
  const comm::Pace pace = comm::pace_for(comm);
  comm_ = comm::duplicate(comm);
  MPI_Comm_set_name(comm_, "selvage halo");
  pattern_ = {comm_, std::move(peers), pace};
  info_ = agree_on_strategy(comm_, strategy);
  check_everywhere(pattern_);
  try {
    strategy_ = make_strategy(info_, pattern_);
  } catch (const Unavailable& reason) {
    throw cannot_run(info_, reason.what());
  }
  chosen_ = info_.name;
  if (const auto* automatic = dynamic_cast<const Auto*>(strategy_.get())) {
    chosen_ = automatic->chosen();
    trials_ = automatic->trials();
  }
}

Exchange::~Exchange() {
  if (strategy_ && under_way_ && comm::mpi_is_running()) strategy_->finish();
}

std::span<double* const> Exchange::outgoing() {
  if (under_way_) throw bad_input("the send buffers are in use until the exchange is finished");
  return strategy_->outgoing();
}

void Exchange::start() {
  if (under_way_) throw bad_input("an exchange was started before the previous one was finished");
  if (timing_) {
    const Stopwatch watch;
    strategy_->start();
    counted_.post_seconds += watch.seconds();
  } else {
    strategy_->start();
  }
  under_way_ = true;
}

std::span<const double* const> Exchange::finish() {
  if (!under_way_) throw bad_input("an exchange was finished that had not been started");
  under_way_ = false;
  ++counted_.exchanges;
  if (!timing_) return strategy_->finish();
  const Stopwatch watch;
  const std::span<const double* const> incoming = strategy_->finish();
  counted_.wait_seconds += watch.seconds();
  return incoming;
}

Statistics Exchange::statistics() const {
  Statistics result = counted_;
  result.peers = static_cast<int>(pattern_.peers.size());
  result.open_requests = strategy_->open_requests();
  constexpr std::int64_t bytes = sizeof(double);
  for (const Peer& peer : pattern_.peers) {
    result.bytes_sent_per_exchange += peer.send_count * bytes;
    result.largest_message_bytes = std::max(
        {result.largest_message_bytes, peer.send_count * bytes, peer.receive_count * bytes});
  }
  return result;
}

}  // namespace selvage::halo
