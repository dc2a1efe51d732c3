#include "dg/boundary_states.hpp"

#include <cmath>

namespace selvage::dg {

using physics::BoundaryType;

BoundaryStates::BoundaryStates(const grid::Subdomain& subdomain, const Problem& problem,
                               const Geometry& geometry, const Batches& batches, const Shape& shape,
                               const OutwardNormal& normal)
    : subdomain_(subdomain),
      problem_(problem),
      shape_(shape),
      values_(problem.equation.variables()) {
  // In the kernel's order, so that a batch's faces lie together.
  for (int batch = 0; batch < batches.count(); ++batch) {
    for (int face = 0; face < subdomain.faces_per_cell(); ++face) {
      for (int lane = 0; lane < shape.lanes; ++lane) {
        const int cell = batches.cell(batch, lane);
        const bool on_boundary = subdomain.link(cell, face).kind == grid::FaceLink::Kind::boundary;
        if (on_boundary && batches.lane_of(cell) == lane) faces_.push_back({cell, face});
      }
    }
  }
  for (const grid::CellFace& face : faces_) {
    const std::vector<Point> positions = geometry.face_positions(face.cell, face.face);
    for (int at = 0; at < shape.face_nodes(); ++at) {
      Point unit = normal(face, at);
      const double length = std::hypot(unit[0], unit[1], unit[2]);
      for (double& component : unit) component /= length;
      nodes_.push_back({positions[at], unit});
    }
  }
  field_doubles_ = (std::ssize(faces_) + shape.lanes - 1) / shape.lanes * shape.slot_doubles();
  outside_ = AlignedArray(shape.fields * field_doubles_);
}

void BoundaryStates::update(const Fields& state, double time) {
  for (std::size_t index = 0; index < faces_.size(); ++index) update_face(index, state, time);
  evaluated_ = true;
}

void BoundaryStates::update_face(std::size_t index, const Fields& state, double time) {
  const auto [cell, face] = faces_[index];
  const BoundaryCondition& condition = problem_.boundaries[subdomain_.link(cell, face).index];
  const Field& given = condition.given;
  const bool stale = given.evaluate && (given.depends_on_time || !evaluated_);
  if (condition.type == BoundaryType::state && !stale) return;

  const physics::Equation& equation = problem_.equation;
  const int variables = shape_.variables;
  const int face_nodes = shape_.face_nodes();
  const std::size_t start = index / shape_.lanes * shape_.slot_doubles() + index % shape_.lanes;
  for (int at = 0; at < face_nodes; ++at) {
    Node& node = nodes_[index * face_nodes + at];
    if (condition.type == BoundaryType::state) {
      given.evaluate(node.position, time, values_);
      equation.to_conserved(values_);
    } else {
      state.read(cell, cell_node(shape_.order, face, at), values_);
      if (condition.type == BoundaryType::slip_wall) {
        equation.reflect(values_, node.normal);
      } else if (given.evaluate) {
        if (stale) given.evaluate(node.position, time, {&node.pressure, 1});
        equation.impose_pressure_if_subsonic(values_, node.normal, node.pressure);
      }
    }
    for (int field = 0; field < shape_.fields; ++field) {
      double* outside = &outside_[field * field_doubles_ + start + at * variables * shape_.lanes];
      for (int v = 0; v < variables; ++v)
        outside[v * shape_.lanes] = values_[field * variables + v];
    }
  }
}

}  // namespace selvage::dg
