selvage_sources(sources)
selvage_library(comm ${sources})
target_link_libraries(selvage_comm PUBLIC selvage::base MPI::MPI_CXX)
