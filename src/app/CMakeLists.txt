add_executable(selvage main.cpp diagnose_command.cpp snapshot_command.cpp watch_command.cpp)
# The recorder comes first, so that its MPI functions stand before the library's.
target_link_libraries(selvage PRIVATE selvage::watch selvage::cli selvage::rounds)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS SELVAGE_WITH_SOLVER=$<BOOL:${SELVAGE_SOLVER}>)

if(SELVAGE_SOLVER)
  target_sources(selvage PRIVATE
    check_mpi_command.cpp compare_command.cpp mesh_command.cpp mesh_report.cpp
    partition_command.cpp reproduce_command.cpp run_command.cpp soak_command.cpp)
  target_link_libraries(selvage PRIVATE selvage::compare selvage::check_mpi selvage::reproduce)
endif()
