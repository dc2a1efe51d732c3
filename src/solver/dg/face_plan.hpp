#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "solver/dg/batches.hpp"
#include "solver/dg/distant_faces.hpp"
#include "solver/dg/metric_layout.hpp"
#include "solver/dg/pieces.hpp"
#include "solver/mesh/subdomain.hpp"

// How each batch gets its face fluxes while the state is updated in place.
//
// Batches are updated in order, so a batch finds its earlier neighbours already overwritten.
// Those therefore leave something behind, in a slot of a small pool that stays in cache. Where
// every lane's neighbour has been there first, they leave the flux itself, which is then computed
// once for both cells. Otherwise they leave their old values on the face.
namespace selvage::dg {

// A range of pieces for each of a list of vectors of faces.
struct PieceLists {
  std::vector<PieceRange> ranges;
  std::vector<Piece> pieces;

  std::span<const Piece> of(std::size_t range) const {
    return std::span(pieces).subspan(ranges[range].first, ranges[range].count);
  }
};

// The sizes of what one run of the kernel works on: one of `fields` sets of variables.
struct Shape {
  int dimension = 0;
  int order = 0;
  int variables = 0;
  int fields = 1;
  int lanes = 0;
  bool by_face = false;         // a batch holds each face's nodes in turn, in place of the cell's
  const int* blocks = nullptr;  // where each batch lies, if in a pool

  int nodes() const { return power(order, dimension); }
  int face_nodes() const { return power(order, dimension - 1); }
  int values_per_face() const { return fields * face_nodes() * variables; }
  int stored_nodes() const { return by_face ? 2 * dimension * face_nodes() : nodes(); }
  int stored_node(int face, int node) const {
    return by_face ? face * face_nodes() + node : cell_node(order, face, node);
  }
  std::int64_t batch_doubles() const { return stored_nodes() * variables * lanes; }
  std::int64_t start_of(int batch) const {
    return (blocks ? blocks[batch] : batch) * batch_doubles();
  }
  DistantFaces no_distant_faces() const {
    return {order, std::min<std::int64_t>(8, cached_doubles / batch_doubles())};
  }
  std::int64_t slot_doubles() const { return face_nodes() * variables * lanes; }
};

struct FacePlan {
  std::vector<FaceTask> tasks;  // [batch][face]; the kernel does a batch's upper faces first
  std::vector<Piece> pieces;
  int slots = 0;
  DistantFaces distant;
};

// `boundary_faces` lists the faces whose outside states lie in the boundary array, in its order.
FacePlan plan_faces(const grid::Subdomain& subdomain, const Batches& batches, const Shape& shape,
                    const std::vector<grid::CellFace>& boundary_faces);

// For an array that a pass only reads: what lies across each face, as [batch][face].
PieceLists plan_neighbours(const grid::Subdomain& subdomain, const Batches& batches,
                           const Shape& shape, const std::vector<grid::CellFace>& boundary_faces);

// Each whole vector of faces in each message, in turn.
PieceLists plan_messages(const grid::Subdomain& subdomain, const Batches& batches,
                         const Shape& shape);

}  // namespace selvage::dg
