#include "solver/dg/face_plan.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <unordered_map>

#include "solver/dg/slot_pool.hpp"

namespace selvage::dg {
namespace {

using Kind = grid::FaceLink::Kind;
using Action = FaceTask::Action;

struct LaneSource {
  Piece piece;
  int lane;
};

PieceRange append(const std::vector<Piece>& pieces, int lanes, std::vector<Piece>& all) {
  PieceRange range{std::ssize(all), 0, static_cast<std::uint8_t>(pieces.size()),
                   pieces.size() == 1};
  for (std::uint32_t p = 0; p < pieces.size(); ++p) {
    for (int lane = 0; lane < lanes; ++lane) {
      if ((pieces[p].lanes >> lane & 1) == 0) continue;
      range.lane_pieces |= p << 4 * lane;
      range.lane_for_lane = range.lane_for_lane && pieces[p].from_lane[lane] == lane;
    }
  }
  all.insert(all.end(), pieces.begin(), pieces.end());
  return range;
}

// Finds faces in the arrays that the kernel reads.
class Locator {
 public:
  Locator(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
          const std::vector<grid::CellFace>& boundary_faces)
      : subdomain_(subdomain), batches_(batches), shape_(shape) {
    for (int i = 0; i < std::ssize(boundary_faces); ++i)
      boundary_index_[key(boundary_faces[i])] = i;
    for (int peer = 0; peer < std::ssize(subdomain.peers); ++peer) {
      for (int i = 0; i < subdomain.peers[peer].faces; ++i) halo_places_.push_back({peer, i});
    }
  }

  // Lanes that read the same vectors share a piece.
  std::vector<Piece> merge_lanes(const auto& source_of) const {
    std::vector<Piece> pieces;
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      const LaneSource source = source_of(lane);
      const Piece& wanted = source.piece;
      auto found = std::find_if(pieces.begin(), pieces.end(), [&](const Piece& piece) {
        return piece.origin == wanted.origin && piece.offset == wanted.offset &&
               piece.stride_i == wanted.stride_i && piece.stride_j == wanted.stride_j;
      });
      if (found == pieces.end()) found = pieces.insert(found, wanted);
      found->lanes |= 1 << lane;
      found->from_lane[lane] = source.lane;
    }
    return pieces;
  }

  LaneSource across(grid::CellFace face) const {
    const grid::FaceLink& link = subdomain_.link(face.cell, face.face);
    if (link.kind == Kind::local) return in_state({link.index, link.face}, link.orientation);
    if (link.kind == Kind::boundary)
      return listed(boundary_origin, boundary_index_.at(key(face)), 0);
    const auto [peer, position] = halo_places_[link.index];
    const int lanes = shape_.lanes;
    if (position / lanes < subdomain_.peers[peer].faces / lanes) {
      return listed(first_peer + peer, position, link.orientation);
    }
    return listed(leftover_origin, peer * lanes + position % lanes, link.orientation);
  }

  LaneSource in_state(grid::CellFace face, int orientation) const {
    const std::int64_t start = shape_.start_of(batches_.batch_of(face.cell));
    return {walk(state_origin, start, orientation, face.face), batches_.lane_of(face.cell)};
  }

  // The face at `position` in an array of faces.
  LaneSource listed(int origin, int position, int orientation) const {
    return {walk(origin, position / shape_.lanes * shape_.slot_doubles(), orientation),
            position % shape_.lanes};
  }

 private:
  struct HaloPlace {
    int peer;
    int position;
  };

  static std::int64_t key(grid::CellFace face) { return std::int64_t{face.cell} * 6 + face.face; }

  // The offset and strides that visit another face's nodes in this face's order.
  Piece walk(int origin, std::int64_t start, int orientation, int their_face = 0) const {
    const auto place = [&](int node) {
      const int theirs = grid::node_across(orientation, node, shape_.order);
      return shape_.variables * shape_.lanes *
             (origin == state_origin ? shape_.stored_node(their_face, theirs) : theirs);
    };
    Piece piece{.offset = start + place(0), .origin = origin};
    if (shape_.order > 1) {
      piece.stride_i = place(1) - place(0);
      if (shape_.dimension == 3) piece.stride_j = place(shape_.order) - place(0);
    }
    return piece;
  }

  const grid::Subdomain& subdomain_;
  const Batches& batches_;
  Shape shape_;
  std::unordered_map<std::int64_t, int> boundary_index_;
  std::vector<HaloPlace> halo_places_;
};

class Planner {
 public:
  Planner(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
          const std::vector<grid::CellFace>& boundary_faces)
      : subdomain_(subdomain),
        batches_(batches),
        shape_(shape),
        faces_(2 * shape.dimension),
        locator_(subdomain, batches, shape, boundary_faces) {
    plan_.tasks.resize(key(batches.count(), 0));
    plan_.distant = shape.no_distant_faces();
  }

  FacePlan plan() && {
    for (int batch = 0; batch < batches_.count(); ++batch) {
      for (int face = 0; face < faces_; ++face) {
        if (all_neighbours_come_first(batch, face)) task(batch, face).action = Action::collect;
      }
    }
    for (int batch = 0; batch < batches_.count(); ++batch) {
      for (const int side : {1, 0}) {
        for (int face = side; face < faces_; face += 2) plan_face(batch, face);
      }
      slots_.finish_batch(batch);
      plan_.distant.finish_batch();
    }
    plan_.distant.finish_batch();
    plan_.slots = slots_.size();
    return std::move(plan_);
  }

 private:
  std::size_t key(int cell_or_batch, int face) const {
    return static_cast<std::size_t>(cell_or_batch) * faces_ + face;
  }
  FaceTask& task(int batch, int face) { return plan_.tasks[key(batch, face)]; }
  const grid::FaceLink& link(int batch, int lane, int face) const {
    return subdomain_.link(batches_.cell(batch, lane), face);
  }

  bool all_neighbours_come_first(int batch, int face) const {
    const auto turn = [](int of_batch, int of_face) {
      return std::tuple(of_batch, 1 - of_face % 2, of_face);
    };
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      const grid::FaceLink& across = link(batch, lane, face);
      if (across.kind != Kind::local) return false;
      if (turn(batches_.batch_of(across.index), across.face) >= turn(batch, face)) return false;
    }
    return true;
  }

  void plan_face(int batch, int face) {
    FaceTask& planned = task(batch, face);
    const std::vector<Piece> pieces =
        locator_.merge_lanes([&](int lane) { return locate(batch, lane, face); });
    for (const Piece& piece : pieces) {
      if (is_distant(batch, face, piece)) plan_.distant.add(piece);
    }
    planned.pieces = append(pieces, shape_.lanes, plan_.pieces);
    if (planned.action == Action::collect && planned.pieces.lane_for_lane &&
        link(batch, 0, face).orientation == 0) {
      planned.action = Action::reuse;
      planned.flux_slot = static_cast<int>(pieces[0].offset / shape_.slot_doubles());
      return;
    }

    int flux_reader = batch;
    int trace_reader = batch;
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      const grid::FaceLink& across = link(batch, lane, face);
      if (across.kind != Kind::local) continue;
      const int other = batches_.batch_of(across.index);
      int& reader = task(other, across.face).action == Action::compute ? trace_reader : flux_reader;
      reader = std::max(reader, other);
    }
    planned.flux_slot = slots_.take(flux_reader);
    if (trace_reader > batch) planned.trace_slot = slots_.take(trace_reader);
  }

  bool is_distant(int batch, int face, const Piece& piece) const {
    // Batches of one node are too short to repay it.
    if (shape_.order == 1) return false;
    // The first border batch would ask for a message that has yet to arrive.
    if (piece.origin >= leftover_origin) return batch > batches_.interior_count();
    if (piece.origin == boundary_origin) return true;
    const int other = batches_.batch_of(link(batch, std::countr_zero(piece.lanes), face).index);
    return other > batch || (batch - other) * shape_.batch_doubles() > cached_doubles;
  }

  LaneSource locate(int batch, int lane, int face) {
    const grid::FaceLink& across = link(batch, lane, face);
    const bool wants_flux = task(batch, face).action == Action::collect;
    if (across.kind != Kind::local || (!wants_flux && batches_.batch_of(across.index) >= batch)) {
      return locator_.across({batches_.cell(batch, lane), face});
    }
    const FaceTask& theirs = task(batches_.batch_of(across.index), across.face);
    const int slot = wants_flux ? theirs.flux_slot : theirs.trace_slot;
    return locator_.listed(slot_origin, slot * shape_.lanes + batches_.lane_of(across.index),
                           across.orientation);
  }

  const grid::Subdomain& subdomain_;
  const Batches& batches_;
  Shape shape_;
  int faces_;
  Locator locator_;
  SlotPool slots_;
  FacePlan plan_;
};

}  // namespace

FacePlan plan_faces(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
                    const std::vector<grid::CellFace>& boundary_faces) {
  return Planner(subdomain, batches, shape, boundary_faces).plan();
}

PieceLists plan_neighbours(const grid::Subdomain& subdomain, const Batches& batches,
                           const Shape& shape, const std::vector<grid::CellFace>& boundary_faces) {
  const Locator locator(subdomain, batches, shape, boundary_faces);
  PieceLists lists;
  for (int batch = 0; batch < batches.count(); ++batch) {
    for (int face = 0; face < subdomain.faces_per_cell(); ++face) {
      const std::vector<Piece> pieces = locator.merge_lanes([&](int lane) {
        return locator.across({batches.cell(batch, lane), face});
      });
      lists.ranges.push_back(append(pieces, shape.lanes, lists.pieces));
    }
  }
  return lists;
}

PieceLists plan_messages(const grid::Subdomain& subdomain, const Batches& batches,
                         const Shape& shape) {
  const Locator locator(subdomain, batches, shape, {});
  PieceLists lists;
  const grid::CellFace* faces = subdomain.halo_faces.data();
  for (const grid::Peer& peer : subdomain.peers) {
    for (int first = 0; first + shape.lanes <= peer.faces; first += shape.lanes) {
      const std::vector<Piece> pieces =
          locator.merge_lanes([&](int lane) { return locator.in_state(faces[first + lane], 0); });
      lists.ranges.push_back(append(pieces, shape.lanes, lists.pieces));
    }
    faces += peer.faces;
  }
  return lists;
}

}  // namespace selvage::dg
