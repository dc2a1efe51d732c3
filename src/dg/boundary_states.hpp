#pragma once

#include <functional>
#include <vector>

#include "dg/fields.hpp"
#include "dg/geometry.hpp"
#include "dg/problem.hpp"

namespace selvage::dg {

// The states outside the mesh's boundary faces. The kernel reads them just as it reads a message,
// and so knows nothing of boundary conditions.
class BoundaryStates {
 public:
  using OutwardNormal = std::function<Point(grid::CellFace face, int face_node)>;

  BoundaryStates(const grid::Subdomain& subdomain, const Problem& problem, const Geometry& geometry,
                 const Batches& batches, const Shape& shape, const OutwardNormal& normal);

  const std::vector<grid::CellFace>& faces() const { return faces_; }
  const double* data(int field) const { return &outside_[field * field_doubles_]; }

  void update(const Fields& state, double time);

 private:
  struct Node {
    Point position;
    Point normal;
    double pressure = 0;  // imposed at an outflow
  };

  void update_face(std::size_t index, const Fields& state, double time);

  const grid::Subdomain& subdomain_;
  const Problem& problem_;
  Shape shape_;
  std::vector<grid::CellFace> faces_;
  std::vector<Node> nodes_;
  std::int64_t field_doubles_ = 0;
  AlignedArray outside_;
  std::vector<double> values_;  // of one node
  bool evaluated_ = false;
};

}  // namespace selvage::dg
