#pragma once

#include <vector>

#include "grid/subdomain.hpp"
#include "numerics/lagrange.hpp"
#include "numerics/quadrature.hpp"

namespace selvage::dg {

// The cells as the scheme sees them: the mesh's geometry interpolated to the solution nodes.
// Everything is worked out on demand, cell by cell, with the first direction fastest.
class Geometry {
 public:
  Geometry(const grid::Subdomain& subdomain, int order);

  int nodes_per_cell() const { return static_cast<int>(weights_.size()); }
  const numerics::Quadrature& rule() const { return rule_; }

  std::vector<Point> positions(int cell) const;
  std::vector<Point> face_positions(int cell, int face) const;
  std::vector<double> jacobians(int cell) const;
  // The volume that each node stands for.
  std::vector<double> node_volumes(int cell) const;

  // J grad(xi_d) as [node][d]. At order 1 there is a "node" for the lower faces and one for the
  // upper, each holding the faces' mean.
  std::vector<Point> contravariant(int cell) const;

 private:
  std::vector<double> local_coordinates(int cell) const;

  const grid::Subdomain& subdomain_;
  numerics::Quadrature rule_;
  std::vector<double> weights_;
};

}  // namespace selvage::dg
