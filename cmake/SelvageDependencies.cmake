# Finds the libraries, all from one MPI.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX Fortran)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)

if(SELVAGE_SOLVER)
  find_package(tomlplusplus REQUIRED)
  find_package(xsimd REQUIRED)
  find_package(METIS REQUIRED)
  pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
  pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

  # Debian installs one HDF5 for each MPI, side by side.
  if(NOT HDF5_C_COMPILER_EXECUTABLE AND MPI_C_INCLUDE_DIRS MATCHES "/(openmpi|mpich)")
    find_program(HDF5_C_COMPILER_EXECUTABLE h5pcc.${CMAKE_MATCH_1})
  endif()
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 REQUIRED COMPONENTS C)
  if(NOT HDF5_IS_PARALLEL)
    message(FATAL_ERROR "Selvage needs an HDF5 built for MPI; found a serial one: ${HDF5_LIBRARIES}")
  endif()
endif()
