#include "dg/face_plan.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace selvage::dg {
namespace {

using Kind = grid::FaceLink::Kind;
using Action = FaceTask::Action;

// Hands out the slot freed last, which is the likeliest to be in cache.
class SlotPool {
 public:
  int take(int last_reader) {
    int slot = size_;
    if (free_.empty()) {
      ++size_;
    } else {
      slot = free_.back();
      free_.pop_back();
    }
    expiring_[last_reader].push_back(slot);
    return slot;
  }
  void finish_batch(int batch) {
    free_.insert(free_.end(), expiring_[batch].begin(), expiring_[batch].end());
    expiring_.erase(batch);
  }
  int size() const { return size_; }

 private:
  int size_ = 0;
  std::vector<int> free_;
  std::unordered_map<int, std::vector<int>> expiring_;
};

class Planner {
 public:
  Planner(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
          const std::vector<grid::CellFace>& boundary_faces)
      : subdomain_(subdomain), batches_(batches), shape_(shape), faces_(2 * shape.dimension) {
    for (int i = 0; i < std::ssize(boundary_faces); ++i) {
      boundary_index_[key(boundary_faces[i].cell, boundary_faces[i].face)] = i;
    }
    for (int peer = 0; peer < std::ssize(subdomain.peers); ++peer) {
      for (int i = 0; i < subdomain.peers[peer].faces; ++i) halo_places_.push_back({peer, i});
    }
    plan_.tasks.resize(key(batches.count(), 0));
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
      for (std::vector<Piece>& distant : std::span(distant_).first(shape_.dimension)) {
        plan_.first_distant.push_back(static_cast<int>(plan_.distant.size()));
        plan_.distant.insert(plan_.distant.end(), distant.begin(), distant.end());
        distant.clear();
      }
    }
    plan_.first_distant.insert(plan_.first_distant.end(), shape_.dimension + 1,
                               static_cast<int>(plan_.distant.size()));
    plan_.slots = slots_.size();
    return std::move(plan_);
  }

 private:
  struct HaloPlace {
    int peer;
    int position;
  };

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
    const std::vector<Piece> pieces = find_pieces(batch, face);
    if (planned.action == Action::collect && lines_up(pieces)) {
      planned.action = Action::reuse;
      planned.flux_slot = static_cast<int>(pieces[0].offset / shape_.slot_doubles());
      return;
    }
    planned.first_piece = std::ssize(plan_.pieces);
    planned.pieces = pieces.size();
    planned.vector_pieces = std::count_if(pieces.begin(), pieces.end(), holds_vectors);
    plan_.pieces.insert(plan_.pieces.end(), pieces.begin(), pieces.end());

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

  static bool holds_vectors(const Piece& piece) { return piece.origin < boundary_origin; }

  // What the last few batches left behind is still in cache.
  bool is_distant(int batch, int neighbour) const {
    constexpr std::int64_t cached_doubles = 16'000;
    const int other = batches_.batch_of(neighbour);
    return other > batch || (batch - other) * shape_.batch_doubles() > cached_doubles;
  }

  bool lines_up(const std::vector<Piece>& pieces) const {
    const Piece& piece = pieces[0];
    const Piece straight = walk(slot_origin, 0, 0);
    if (pieces.size() > 1 || piece.stride_i != straight.stride_i ||
        piece.stride_j != straight.stride_j) {
      return false;
    }
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      if (piece.from_lane[lane] != lane) return false;
    }
    return true;
  }

  std::vector<Piece> find_pieces(int batch, int face) {
    std::vector<Piece> pieces;
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      const Piece wanted = locate(batch, lane, face);
      auto found = std::find_if(pieces.begin(), pieces.end(), [&](const Piece& piece) {
        return piece.origin == wanted.origin && piece.offset == wanted.offset &&
               piece.stride_i == wanted.stride_i && piece.stride_j == wanted.stride_j;
      });
      if (found == pieces.end()) {
        found = pieces.insert(found, wanted);
        if (holds_vectors(wanted) && is_distant(batch, link(batch, lane, face).index)) {
          distant_[face / 2].push_back(wanted);
        }
      }
      found->lanes |= 1 << lane;
      if (holds_vectors(wanted)) {
        found->from_lane[lane] = batches_.lane_of(link(batch, lane, face).index);
      }
    }
    std::partition(pieces.begin(), pieces.end(), holds_vectors);
    return pieces;
  }

  Piece locate(int batch, int lane, int face) {
    const grid::FaceLink& across = link(batch, lane, face);
    const std::int64_t face_values = shape_.values_per_face();
    if (across.kind == Kind::boundary) {
      const int index = boundary_index_.at(key(batches_.cell(batch, lane), face));
      return walk(boundary_origin, index * face_values, 0);
    }
    if (across.kind == Kind::halo) {
      const HaloPlace& place = halo_places_[across.index];
      return walk(first_peer + place.peer, place.position * face_values, across.orientation);
    }
    const int other = batches_.batch_of(across.index);
    const FaceTask& theirs = task(other, across.face);
    if (task(batch, face).action == Action::collect) {
      return walk(slot_origin, theirs.flux_slot * shape_.slot_doubles(), across.orientation);
    }
    if (other < batch) {
      return walk(slot_origin, theirs.trace_slot * shape_.slot_doubles(), across.orientation);
    }
    return walk(state_origin, other * shape_.batch_doubles(), across.orientation, across.face);
  }

  // The offset and strides that visit another face's nodes in this face's order.
  Piece walk(int origin, std::int64_t start, int orientation, int their_face = 0) const {
    Piece piece{.origin = origin};
    const int node_doubles = shape_.variables * (holds_vectors(piece) ? shape_.lanes : 1);
    const auto place = [&](int node) {
      const int theirs = grid::node_across(orientation, node, shape_.order);
      return node_doubles *
             (origin == state_origin ? cell_node(shape_.order, their_face, theirs) : theirs);
    };
    piece.offset = start + place(0);
    if (shape_.order > 1) {
      piece.stride_i = place(1) - place(0);
      if (shape_.dimension == 3) piece.stride_j = place(shape_.order) - place(0);
    }
    return piece;
  }

  const grid::Subdomain& subdomain_;
  const Batches& batches_;
  Shape shape_;
  int faces_;
  std::unordered_map<std::size_t, int> boundary_index_;
  std::vector<HaloPlace> halo_places_;
  std::array<std::vector<Piece>, 3> distant_;  // of the batch in hand, by direction
  SlotPool slots_;
  FacePlan plan_;
};

}  // namespace

FacePlan plan_faces(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
                    const std::vector<grid::CellFace>& boundary_faces) {
  return Planner(subdomain, batches, shape, boundary_faces).plan();
}

}  // namespace selvage::dg
