#include "halo/neighbours.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <numeric>
#include <utility>

#include "comm/agree.hpp"
#include "comm/communicator.hpp"
#include "comm/requests.hpp"

namespace selvage::halo {
namespace {

// What one end of a pair says about one direction.
struct Claim {
  std::uint64_t entries = 0;
  std::uint64_t lists = 0;
  std::uint64_t hash_of_lengths = 0;

  void add(std::size_t length) {
    if (length == 0) return;
    entries += length;
    ++lists;
    hash_of_lengths = hash_of_lengths * 0x100000001b3 + length;
  }
};

struct Joined {
  std::map<int, Neighbour> neighbours;
  std::vector<Claim> sends;  // by rank
  std::vector<Claim> receives;
};

Joined join(const std::vector<Neighbour>& listed, int first_index, int me, int ranks) {
  Joined joined{{}, std::vector<Claim>(ranks), std::vector<Claim>(ranks)};
  for (const Neighbour& given : listed) {
    if (given.rank == MPI_PROC_NULL) continue;
    if (given.rank < 0 || given.rank >= ranks) {
      throw bad_input("rank {} lists rank {} as a neighbour, but the ranks are 0 to {}", me,
                      given.rank, ranks - 1);
    }
    if (given.send.empty() && given.receive.empty()) continue;
    const auto append = [&](std::vector<int>& all, const std::vector<int>& list, const char* kind) {
      if (all.size() + list.size() > INT_MAX) {
        throw bad_input("rank {} has over {} {} indices for rank {}", me, INT_MAX, kind,
                        given.rank);
      }
      for (const int index : list) {
        if (index < first_index) {
          throw bad_input("rank {} has {} index {} for rank {}, but indices start at {}", me, kind,
                          index, given.rank, first_index);
        }
        all.push_back(index - first_index);
      }
    };
    Neighbour& neighbour = joined.neighbours[given.rank];
    neighbour.rank = given.rank;
    append(neighbour.send, given.send, "send");
    append(neighbour.receive, given.receive, "receive");
    joined.sends[given.rank].add(given.send.size());
    joined.receives[given.rank].add(given.receive.size());
  }
  return joined;
}

void compare(const Claim& sent, const Claim& expected, int sender, int receiver) {
  if (sent.entries != expected.entries) {
    throw bad_input(
        "the lists of ranks {0} and {1} disagree: rank {0} sends {2} entries to rank "
        "{1}, but rank {1} expects {3}",
        sender, receiver, sent.entries, expected.entries);
  }
  if (sent.lists == expected.lists && sent.hash_of_lengths != expected.hash_of_lengths) {
    throw bad_input(
        "the lists of ranks {0} and {1} disagree: rank {0} sends {2} lists to rank {1}, "
        "which receives them in the order given and expects other lengths",
        sender, receiver, sent.lists);
  }
}

// Equal indices keep their order.
std::vector<int> ascending_order(const std::vector<int>& indices) {
  std::vector<int> order(indices.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return indices[a] < indices[b]; });
  return order;
}

std::vector<int> rearranged(const std::vector<int>& indices, std::vector<int> order) {
  for (int& position : order) position = indices[position];
  return order;
}

}  // namespace

std::vector<Neighbour> join_and_check(MPI_Comm comm, const std::vector<Neighbour>& listed,
                                      int first_index) {
  const int me = comm::rank(comm);
  const int ranks = comm::size(comm);
  Joined joined = comm::agree(comm, [&] { return join(listed, first_index, me, ranks); });

  std::vector<Claim> sent_to_me(ranks);
  MPI_Alltoall(joined.sends.data(), sizeof(Claim), MPI_BYTE, sent_to_me.data(), sizeof(Claim),
               MPI_BYTE, comm);
  comm::agree(comm, [&] {
    for (int rank = 0; rank < ranks; ++rank) {
      compare(sent_to_me[rank], joined.receives[rank], rank, me);
    }
  });

  std::vector<Neighbour> neighbours;
  neighbours.reserve(joined.neighbours.size());
  for (auto& by_rank : joined.neighbours) neighbours.push_back(std::move(by_rank.second));
  return neighbours;
}

void sort_by_ghost(MPI_Comm comm, std::vector<Neighbour>& neighbours) {
  constexpr int tag = 0;
  std::vector<Neighbour> orders(neighbours.size());
  comm::Requests requests(2 * neighbours.size(), comm::pace_for(comm));
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    const int rank = neighbours[i].rank;
    std::vector<int>& mine = orders[i].receive = ascending_order(neighbours[i].receive);
    std::vector<int>& theirs = orders[i].send;
    theirs.resize(neighbours[i].send.size());
    MPI_Irecv(theirs.data(), static_cast<int>(theirs.size()), MPI_INT, rank, tag, comm,
              requests.add());
    MPI_Isend(mine.data(), static_cast<int>(mine.size()), MPI_INT, rank, tag, comm, requests.add());
  }
  requests.wait();
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    neighbours[i].send = rearranged(neighbours[i].send, std::move(orders[i].send));
    neighbours[i].receive = rearranged(neighbours[i].receive, std::move(orders[i].receive));
  }
}

}  // namespace selvage::halo
