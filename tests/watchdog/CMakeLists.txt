find_package(OpenMP REQUIRED COMPONENTS C)

# Optimised, as a production code is.
foreach(source patient.c signals.c departures.cpp stops.f90)
  cmake_path(GET source STEM program)
  add_executable(watch_${program} ${source})
  target_compile_options(watch_${program} PRIVATE -g)
endforeach()
target_link_libraries(watch_patient PRIVATE MPI::MPI_C Threads::Threads OpenMP::OpenMP_C)
target_link_libraries(watch_signals PRIVATE MPI::MPI_C)
target_link_libraries(watch_departures PRIVATE MPI::MPI_CXX)
target_link_libraries(watch_stops PRIVATE MPI::MPI_Fortran)

selvage_gtest(rounds SOURCES test_rounds.cpp LIBRARIES selvage::rounds)
selvage_pytest(patience TIMEOUT 600)
selvage_pytest(endings TIMEOUT 600)
