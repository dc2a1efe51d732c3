#include "dg/metrics.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "dg/sweep.hpp"

namespace selvage::dg {
namespace {

double outward_sign(int face) { return face % 2 == 1 ? 1 : -1; }

// The two differ only by round-off, and their mean is the same whichever side takes it.
void agree_on_normal(BatchedArray& metrics, const Shape& shape, grid::CellFace face, int face_node,
                     const Point& ours, const double* theirs) {
  const MetricLayout layout{shape.dimension, shape.order};
  metrics.set(face.cell, layout.face_normal(face.face, face_node), shape.dimension,
              [&](int d) { return outward_sign(face.face) * (ours[d] - theirs[d]) / 2; });
}

void agree_within_rank(const grid::Subdomain& subdomain, const Shape& shape,
                       BatchedArray& metrics) {
  for (int cell = 0; cell < subdomain.cells(); ++cell) {
    for (int face = 0; face < subdomain.faces_per_cell(); ++face) {
      const grid::FaceLink& link = subdomain.link(cell, face);
      if (link.kind != grid::FaceLink::Kind::local) continue;
      if (std::pair<int, int>(link.index, link.face) < std::pair(cell, face)) continue;
      const grid::CellFace here{cell, face};
      const grid::CellFace there{link.index, link.face};
      for (int at = 0; at < shape.face_nodes(); ++at) {
        const int across = grid::node_across(link.orientation, at, shape.order);
        const Point ours = outward_normal(metrics, shape, here, at);
        const Point theirs = outward_normal(metrics, shape, there, across);
        agree_on_normal(metrics, shape, here, at, ours, theirs.data());
        agree_on_normal(metrics, shape, there, across, theirs, ours.data());
      }
    }
  }
}

void agree_with_peers(const grid::Subdomain& subdomain, const Shape& shape, BatchedArray& metrics,
                      const Discretisation::SwapWithPeers& swap) {
  const int width = 3 * shape.face_nodes();
  std::vector<double> sent;
  for (const grid::CellFace& face : subdomain.halo_faces) {
    for (int at = 0; at < shape.face_nodes(); ++at) {
      const Point normal = outward_normal(metrics, shape, face, at);
      sent.insert(sent.end(), normal.begin(), normal.end());
    }
  }
  const std::vector<double> received = swap(sent, width);
  for (std::size_t i = 0; i < subdomain.halo_faces.size(); ++i) {
    const grid::CellFace& face = subdomain.halo_faces[i];
    const int orientation = subdomain.link(face.cell, face.face).orientation;
    for (int at = 0; at < shape.face_nodes(); ++at) {
      agree_on_normal(metrics, shape, face, at, outward_normal(metrics, shape, face, at),
                      &received[i * width + 3 * grid::node_across(orientation, at, shape.order)]);
    }
  }
}

}  // namespace

BatchedArray curved_metrics(const grid::Subdomain& subdomain, const Geometry& geometry,
                            const Batches& batches, const Shape& shape,
                            const Discretisation::SwapWithPeers& swap) {
  const int dimension = shape.dimension;
  const MetricLayout layout{dimension, shape.order};
  BatchedArray metrics(batches, shape.lanes, layout.size());
  std::optional<int> folded;
  for (int cell = 0; cell < subdomain.cells(); ++cell) {
    const std::vector<Point> normals = geometry.contravariant(cell);
    for (int d = 0; d < dimension; ++d) {
      metrics.set(cell, layout.normal(d, 0), layout.normal_nodes() * dimension,
                  [&](int i) { return normals[i / dimension * dimension + d][i % dimension]; });
    }
    const std::vector<double> jacobians = geometry.jacobians(cell);
    metrics.set(cell, layout.inverse_jacobian(0), shape.nodes(),
                [&](int node) { return 1 / jacobians[node]; });
    if (!folded && *std::min_element(jacobians.begin(), jacobians.end()) <= 0) folded = cell;
  }
  agree_within_rank(subdomain, shape, metrics);
  agree_with_peers(subdomain, shape, metrics, swap);

  if (folded) {
    const Point corner = subdomain.cell_points(*folded).front();
    throw bad_input(
        "cell {} of the mesh, with a corner at ({:.6g}, {:.6g}, {:.6g}), folds over when it is "
        "represented at order {}: its Jacobian is not positive at every node. Raise scheme.order "
        "or refine the mesh there",
        subdomain.global_cell[*folded], corner[0], corner[1], corner[2], shape.order);
  }
  return metrics;
}

Point outward_normal(const BatchedArray& metrics, const Shape& shape, grid::CellFace face,
                     int face_node) {
  const int first = MetricLayout{shape.dimension, shape.order}.face_normal(face.face, face_node);
  Point normal{};
  for (int d = 0; d < shape.dimension; ++d) {
    normal[d] = outward_sign(face.face) * metrics.get(face.cell, first + d);
  }
  return normal;
}

}  // namespace selvage::dg
