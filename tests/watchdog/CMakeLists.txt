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

# Only the script `fuzz` links these, with Clang. Any other build just keeps them compiling.
foreach(reader records comparisons)
  if(SELVAGE_FUZZ)
    add_executable(fuzz_${reader} fuzz_${reader}.cpp)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${reader} OBJECT fuzz_${reader}.cpp)
  endif()
endforeach()
target_link_libraries(fuzz_records PRIVATE selvage::rounds)
target_link_libraries(fuzz_comparisons PRIVATE selvage::report)
