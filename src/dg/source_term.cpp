#include "dg/source_term.hpp"

#include <utility>

namespace selvage::dg {

SourceTerm::SourceTerm(const Field& source, const Geometry& geometry, const Batches& batches,
                       const Shape& shape, int cells)
    : source_(source),
      values_(batches, shape),
      cell_values_(shape.nodes() * shape.fields * shape.variables) {
  for (int cell = 0; cell < cells; ++cell) {
    Nodes nodes{geometry.positions(cell), geometry.jacobians(cell)};
    if (source.depends_on_time) {
      nodes_.push_back(std::move(nodes));
    } else {
      evaluate(cell, nodes, 0);
    }
  }
}

void SourceTerm::update(double time) {
  for (int cell = 0; cell < std::ssize(nodes_); ++cell) evaluate(cell, nodes_[cell], time);
}

void SourceTerm::evaluate(int cell, const Nodes& nodes, double time) {
  const std::size_t variables = cell_values_.size() / nodes.positions.size();
  for (std::size_t node = 0; node < nodes.positions.size(); ++node) {
    const std::span<double> values(&cell_values_[node * variables], variables);
    source_.evaluate(nodes.positions[node], time, values);
    for (double& value : values) value *= nodes.jacobians[node];
  }
  values_.write(cell, cell_values_);
}

}  // namespace selvage::dg
