#pragma once

#include "dg/batched_array.hpp"
#include "dg/discretisation.hpp"
#include "dg/face_plan.hpp"
#include "dg/geometry.hpp"

namespace selvage::dg {

// The metrics of a curved mesh, as MetricLayout arranges them. The two cells of each face get
// exactly opposite normals, on whichever ranks they lie. Calls `swap` once, and after that throws
// bad input for a cell that the solution's nodes cannot represent.
BatchedArray curved_metrics(const grid::Subdomain& subdomain, const Geometry& geometry,
                            const Batches& batches, const Shape& shape,
                            const Discretisation::SwapWithPeers& swap);

// The outward normal at a node of a face, not of unit length.
Point outward_normal(const BatchedArray& metrics, const Shape& shape, grid::CellFace face,
                     int face_node);

}  // namespace selvage::dg
