#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "dg/batches.hpp"
#include "grid/subdomain.hpp"

// How each batch gets its face fluxes while the state is updated in place.
//
// Batches are updated in order, so a batch finds its earlier neighbours already overwritten.
// Those therefore leave something behind, in a slot of a small pool that stays in cache. Where
// every lane's neighbour has been there first, they leave the flux itself, which is then computed
// once for both cells. Otherwise they leave their old values on the face.
namespace selvage::dg {

inline constexpr int max_lanes = 8;

// The arrays that pieces read. All hold faces a vector's worth at a time, as
// [node][variable][lane]. Peer p's message is origin `first_peer + p`; its last few faces, which do
// not fill a vector, are copied to `leftover_origin`.
enum Origin : int { state_origin, slot_origin, boundary_origin, leftover_origin, first_peer };

// Those lanes of a face's outside values that come from one place. Node (i, j) of the face is at
// offset + i * stride_i + j * stride_j, in doubles.
struct Piece {
  std::int64_t offset = 0;
  std::int32_t stride_i = 0;
  std::int32_t stride_j = 0;
  std::int32_t origin = state_origin;
  std::uint8_t lanes = 0;  // a bit for each lane filled
  std::array<std::uint8_t, max_lanes> from_lane{};
};

struct PieceRange {
  std::int64_t first = 0;
  int count = 0;
};

struct FaceTask {
  enum class Action : std::uint8_t {
    compute,  // the pieces are the neighbours' values; the outward flux goes to `flux_slot`
    collect,  // the pieces are the neighbours' outward fluxes, and go to `flux_slot`
    reuse,    // those fluxes already lie in `flux_slot`, lane for lane
  };

  PieceRange pieces;
  std::int32_t flux_slot = -1;
  std::int32_t trace_slot = -1;  // where to leave this face's old values, if anyone needs them
  Action action = Action::compute;
};

// The sizes of what one run of the kernel works on: one of `fields` sets of variables.
struct Shape {
  int dimension = 0;
  int order = 0;
  int variables = 0;
  int fields = 1;
  int lanes = 0;

  int nodes() const { return power(order, dimension); }
  int face_nodes() const { return power(order, dimension - 1); }
  int values_per_face() const { return fields * face_nodes() * variables; }
  std::int64_t batch_doubles() const { return nodes() * variables * lanes; }
  std::int64_t slot_doubles() const { return face_nodes() * variables * lanes; }
};

// The node of a cell that is node `node` of its face `face`.
constexpr int cell_node(int order, int face, int node) {
  const int stride = power(order, face / 2);
  return node % stride + (face % 2) * (order - 1) * stride + node / stride * stride * order;
}

struct FacePlan {
  std::vector<FaceTask> tasks;       // [batch][face]; the kernel does a batch's upper faces first
  std::vector<PieceRange> outgoing;  // for each whole vector of faces in each message, in turn
  std::vector<Piece> pieces;
  int slots = 0;

  // The pieces unlikely to be in cache, to fetch a batch ahead. Those of a batch's two faces in a
  // direction start at first_distant[batch][direction], which has one empty batch at its end.
  std::vector<Piece> distant;
  std::vector<int> first_distant;
};

// `boundary_faces` lists the faces whose outside states lie in the boundary array, in its order.
FacePlan plan_faces(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
                    const std::vector<grid::CellFace>& boundary_faces);

}  // namespace selvage::dg
