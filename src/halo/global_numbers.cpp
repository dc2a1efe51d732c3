#include <algorithm>
#include <climits>
#include <numeric>
#include <tuple>

#include "comm/agree.hpp"
#include "comm/communicator.hpp"
#include "halo/neighbours.hpp"

// Each global number has a keeper, found by hashing it. Owners and ghosts both report to the
// keeper, which pairs them and tells both ends.
namespace selvage::halo {
namespace {

struct Place {
  int rank = 0;
  int index = 0;
};

struct Holder {
  std::int64_t number = 0;
  Place place;
};

struct Pair {
  Place owner;
  Place ghost;
};

int keeper_of(std::int64_t number, int ranks) {
  const std::uint64_t mixed = static_cast<std::uint64_t>(number) * 0x9e3779b97f4a7c15;
  return static_cast<int>((mixed >> 32) % ranks);
}

// Collective. Sends each item to its destination, and returns those that came here.
template <class Item, class Destination>
std::vector<Item> deliver(MPI_Comm comm, const std::vector<Item>& items, Destination destination) {
  const int ranks = comm::size(comm);
  std::vector<int> send_counts(ranks);
  for (const Item& item : items) ++send_counts[destination(item)];
  std::vector<int> receive_counts(ranks);
  MPI_Alltoall(send_counts.data(), 1, MPI_INT, receive_counts.data(), 1, MPI_INT, comm);

  std::vector<int> send_offsets(ranks);
  std::vector<int> receive_offsets(ranks);
  std::exclusive_scan(send_counts.begin(), send_counts.end(), send_offsets.begin(), 0);
  std::exclusive_scan(receive_counts.begin(), receive_counts.end(), receive_offsets.begin(), 0);
  std::vector<Item> sorted(items.size());
  std::vector<int> next = send_offsets;
  for (const Item& item : items) sorted[next[destination(item)]++] = item;

  std::vector<Item> received(receive_offsets.back() + receive_counts.back());
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Item), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Alltoallv(sorted.data(), send_counts.data(), send_offsets.data(), type, received.data(),
                receive_counts.data(), receive_offsets.data(), type, comm);
  MPI_Type_free(&type);
  return received;
}

// Collective.
std::vector<Holder> report_to_keepers(MPI_Comm comm, std::span<const std::int64_t> numbers,
                                      int first_index) {
  const int me = comm::rank(comm);
  const int ranks = comm::size(comm);
  std::vector<Holder> holders;
  holders.reserve(numbers.size());
  int index = first_index;
  for (const std::int64_t number : numbers) holders.push_back({number, {me, index++}});
  return deliver(comm, holders, [&](const Holder& one) { return keeper_of(one.number, ranks); });
}

std::vector<Pair> pair_up(std::vector<Holder>& owners, const std::vector<Holder>& ghosts) {
  const auto by_number = [](const Holder& a, const Holder& b) { return a.number < b.number; };
  std::stable_sort(owners.begin(), owners.end(), by_number);
  for (std::size_t i = 1; i < owners.size(); ++i) {
    if (owners[i - 1].number == owners[i].number) {
      throw bad_input("global number {} is owned twice, by rank {} and by rank {}",
                      owners[i].number, owners[i - 1].place.rank, owners[i].place.rank);
    }
  }
  std::vector<Pair> pairs;
  pairs.reserve(ghosts.size());
  for (const Holder& ghost : ghosts) {
    const auto owner = std::lower_bound(owners.begin(), owners.end(), ghost, by_number);
    if (owner == owners.end() || owner->number != ghost.number) {
      throw bad_input("rank {} has a ghost of global number {}, which no rank owns",
                      ghost.place.rank, ghost.number);
    }
    pairs.push_back({owner->place, ghost.place});
  }
  return pairs;
}

// Collective. Gives each pair to one of its ends, in an order that the other end also finds.
std::vector<Pair> tell(MPI_Comm comm, const std::vector<Pair>& pairs, Place Pair::*end) {
  std::vector<Pair> mine = deliver(comm, pairs, [&](const Pair& one) { return (one.*end).rank; });
  std::sort(mine.begin(), mine.end(), [](const Pair& a, const Pair& b) {
    return std::tie(a.owner.rank, a.ghost.rank, a.ghost.index) <
           std::tie(b.owner.rank, b.ghost.rank, b.ghost.index);
  });
  return mine;
}

}  // namespace

std::vector<Neighbour> neighbours_from_global(MPI_Comm comm, std::span<const std::int64_t> owned,
                                              std::span<const std::int64_t> ghosts) {
  comm::agree(comm, [&] {
    if (owned.size() + ghosts.size() > INT_MAX) {
      throw bad_input("rank {} has over {} entries", comm::rank(comm), INT_MAX);
    }
  });
  std::vector<Holder> kept_owners = report_to_keepers(comm, owned, 0);
  const std::vector<Holder> kept_ghosts =
      report_to_keepers(comm, ghosts, static_cast<int>(owned.size()));
  const std::vector<Pair> pairs =
      comm::agree(comm, [&] { return pair_up(kept_owners, kept_ghosts); });

  std::vector<Neighbour> neighbours;
  const auto lists_for = [&](int rank) -> Neighbour& {
    if (neighbours.empty() || neighbours.back().rank != rank) neighbours.push_back({rank, {}, {}});
    return neighbours.back();
  };
  for (const Pair& pair : tell(comm, pairs, &Pair::owner)) {
    lists_for(pair.ghost.rank).send.push_back(pair.owner.index);
  }
  for (const Pair& pair : tell(comm, pairs, &Pair::ghost)) {
    lists_for(pair.owner.rank).receive.push_back(pair.ghost.index);
  }
  return neighbours;
}

}  // namespace selvage::halo
