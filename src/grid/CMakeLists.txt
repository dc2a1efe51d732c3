selvage_library(grid
  box.cpp face_groups.cpp faces.cpp groups.cpp jacobian.cpp mesh.cpp nodal_mesh.cpp orientation.cpp
  part.cpp partition.cpp periodic_groups.cpp report.cpp seams.cpp snapping.cpp
  gmsh/cell_builder.cpp gmsh/cursor.cpp gmsh/element_type.cpp gmsh/node_index.cpp gmsh/parse.cpp
  gmsh/periodic_links.cpp gmsh/read.cpp gmsh/subdivision.cpp)
target_link_libraries(selvage_grid PUBLIC selvage::base
                      PRIVATE selvage::numerics METIS::METIS PkgConfig::xxhash)
