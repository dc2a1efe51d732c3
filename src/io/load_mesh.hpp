#pragma once

#include "grid/description.hpp"
#include "grid/mesh.hpp"

namespace selvage::io {

// The whole mesh, be it a box, a Gmsh file or a partitioned one. Makes no MPI call.
grid::Mesh load_mesh(const grid::MeshDescription& description);

}  // namespace selvage::io
