selvage_library(grid box.cpp groups.cpp mesh.cpp part.cpp partition.cpp)
target_link_libraries(selvage_grid PUBLIC selvage::base
                      PRIVATE selvage::numerics METIS::METIS PkgConfig::xxhash)
