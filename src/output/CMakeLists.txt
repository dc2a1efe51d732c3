selvage_library(output checkpoint.cpp checkpoint_header.cpp disk.cpp file_order.cpp history.cpp
                lagrange_cell.cpp series.cpp snapshot.cpp)
target_link_libraries(selvage_output PUBLIC selvage::config selvage::dg selvage::io selvage::comm
                      PRIVATE PkgConfig::xxhash)
