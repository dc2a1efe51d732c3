#pragma once

#include <vector>

#include "dg/fields.hpp"
#include "dg/geometry.hpp"
#include "dg/problem.hpp"

namespace selvage::dg {

// The source at every node, times the Jacobian, where the kernel can add it.
class SourceTerm {
 public:
  SourceTerm(const Field& source, const Geometry& geometry, const Batches& batches,
             const Shape& shape, int cells);

  void update(double time);
  const double* data(int field) const { return values_[field].data(); }

 private:
  struct Nodes {
    std::vector<Point> positions;
    std::vector<double> jacobians;
  };

  void evaluate(int cell, const Nodes& nodes, double time);

  const Field& source_;
  Fields values_;
  std::vector<double> cell_values_;
  std::vector<Nodes> nodes_;  // kept only for a source that changes
};

}  // namespace selvage::dg
