#include "io/load_mesh.hpp"

#include "base/error.hpp"
#include "io/partitioned_mesh.hpp"

namespace selvage::io {

grid::Mesh load_mesh(const grid::MeshDescription& description) {
  if (description.box) return grid::Mesh(*description.box, description.periodic);
  if (!hdf5::is_hdf5(description.file)) {
    throw bad_input("{}: not a partitioned mesh", description.file.string());
  }
  const PartitionedMesh file(description.file);
  file.require_joined(description.periodic);
  return file.read_mesh();
}

}  // namespace selvage::io
