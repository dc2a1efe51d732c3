#include "halo/boxes.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace selvage::halo {
namespace {

// Which kinds of dimension a box of ghosts lies off the interior in.
struct Offset {
  bool wrapped = false;
  bool other = false;
};

// Both ends of a message see the same boxes in the same order, and so pair the same ones.
void append(std::vector<Box>& boxes, const Box& box, bool in_same_rows) {
  if (in_same_rows && !boxes.back().second && boxes.back().count == box.count) {
    boxes.back().second = box.start[0] - boxes.back().start[0];
  } else {
    boxes.push_back(box);
  }
}

template <class Wanted>
void add_boxes(MPI_Comm cart, const Block& block, std::vector<Span> Dimension::*spans,
               std::vector<Box> BoxLink::*boxes, const Wanted& wanted,
               std::map<int, BoxLink>& links) {
  for (const Span& z : block.along[2].*spans) {
    for (const Span& y : block.along[1].*spans) {
      std::vector<int> met_in_these_rows;
      for (const Span& x : block.along[0].*spans) {
        const std::array hops{x.hop, y.hop, z.hop};
        const auto crossed = 3 - std::count(hops.begin(), hops.end(), 0);
        Offset offset;
        for (int d = 0; d < 3; ++d) {
          if (hops[d] != 0) (block.along[d].wraps ? offset.wrapped : offset.other) = true;
        }
        if (crossed == 0 || (crossed > 1 && !block.corners) || !wanted(offset)) continue;
        const int rank = block.rank_at(cart, {x.other, y.other, z.other});
        links[rank].rank = rank;
        append(links[rank].*boxes, {{x.start, y.start, z.start}, {x.count, y.count, z.count}, {}},
               std::count(met_in_these_rows.begin(), met_in_these_rows.end(), rank) > 0);
        met_in_these_rows.push_back(rank);
      }
    }
  }
}

template <class Wanted>
std::vector<BoxLink> links_for(MPI_Comm cart, const Block& block, const Wanted& wanted) {
  std::map<int, BoxLink> by_rank;
  add_boxes(cart, block, &Dimension::sent, &BoxLink::owned, wanted, by_rank);
  add_boxes(cart, block, &Dimension::received, &BoxLink::ghosts, wanted, by_rank);
  std::vector<BoxLink> links;
  links.reserve(by_rank.size());
  for (auto& [rank, link] : by_rank) links.push_back(std::move(link));
  return links;
}

Box interior_of(const Block& block) {
  Box box;
  for (int d = 0; d < 3; ++d) {
    box.start[d] = block.along[d].ghosts;
    box.count[d] = block.along[d].interior;
  }
  return box;
}

Box with_range(Box box, int d, int start, int end) {
  box.start[d] = start;
  box.count[d] = end - start;
  return box;
}

// Spreads a box that is already right along each dimension that wraps.
void add_sweeps(const Block& block, Box filled, std::vector<Sweep>& sweeps) {
  for (int d = 0; d < 3; ++d) {
    const Dimension& dimension = block.along[d];
    if (!dimension.wraps) continue;
    std::vector<Box> from;
    std::vector<Box> to;
    for (std::size_t i = 0; i < dimension.sent.size(); ++i) {
      const Span& owned = dimension.sent[i];
      const Span& ghosts = dimension.received[i];
      if (owned.hop == 0) continue;
      const bool in_same_rows = d == 0 && !from.empty();
      append(from, with_range(filled, d, owned.start, owned.start + owned.count), in_same_rows);
      append(to, with_range(filled, d, ghosts.start, ghosts.start + ghosts.count), in_same_rows);
    }
    for (std::size_t i = 0; i < from.size(); ++i) sweeps.push_back({from[i], to[i]});
    if (block.corners) filled = with_range(filled, d, 0, dimension.extent());
  }
}

}  // namespace

Schedule schedule_for(MPI_Comm cart, const Block& block) {
  Schedule schedule;
  schedule.forward = links_for(cart, block, [](Offset offset) { return !offset.wrapped; });
  schedule.reverse = links_for(cart, block, [](Offset) { return true; });
  schedule.saved.rank = block.rank;
  for (BoxLink& link : links_for(cart, block, [](Offset offset) { return !offset.other; })) {
    schedule.saved = std::move(link);
  }

  // Grows from the interior to all that messages fill, by a slab on each side.
  Box filled = interior_of(block);
  for (int d = 0; d < 3 && block.corners; ++d) {
    const Dimension& dimension = block.along[d];
    if (dimension.wraps) continue;
    const int first = dimension.received.front().start;
    const int end = dimension.received.back().start + dimension.received.back().count;
    for (const Box& slab : {with_range(filled, d, first, dimension.ghosts),
                            with_range(filled, d, dimension.ghosts + dimension.interior, end)}) {
      if (slab.cells() > 0) add_sweeps(block, slab, schedule.ghost_sweeps);
    }
    filled = with_range(filled, d, first, end);
  }
  add_sweeps(block, filled, schedule.sweeps);
  return schedule;
}

}  // namespace selvage::halo
