selvage_sources(sources)
selvage_library(check_mpi ${sources})
target_link_libraries(selvage_check_mpi PUBLIC selvage::report selvage::solver nlohmann_json::nlohmann_json
  PRIVATE ${CMAKE_DL_LIBS})
