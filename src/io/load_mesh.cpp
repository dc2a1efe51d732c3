#include "io/load_mesh.hpp"

#include "grid/gmsh/read.hpp"
#include "io/partitioned_mesh.hpp"

namespace selvage::io {

grid::Mesh load_mesh(const grid::MeshDescription& description) {
  if (description.box) return grid::Mesh(*description.box, description.periodic);
  if (!hdf5::is_hdf5(description.file))
    return grid::gmsh::read(description.file, description.periodic);
  const PartitionedMesh file(description.file);
  file.require_joined(description.periodic);
  return file.read_mesh();
}

}  // namespace selvage::io
