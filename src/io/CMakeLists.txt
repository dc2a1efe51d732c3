selvage_library(io flat_facts.cpp hdf5.cpp load_mesh.cpp load_subdomain.cpp partitioned_mesh.cpp)
target_link_libraries(selvage_io PUBLIC selvage::grid selvage::comm HDF5::HDF5)
