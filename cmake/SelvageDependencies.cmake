# Finds the libraries, all from one MPI.

# Debian tells its MPIs apart by a suffix. Naming one wrapper chooses the others and the launcher.
if("${MPI_C_COMPILER};${MPI_CXX_COMPILER};${MPI_Fortran_COMPILER};" MATCHES "(\\.openmpi|\\.mpich);")
  set(MPI_EXECUTABLE_SUFFIX ${CMAKE_MATCH_1})
endif()
set(MPI_CXX_SKIP_MPICXX ON)
if(SELVAGE_HALO)
  find_package(MPI REQUIRED COMPONENTS C CXX Fortran)
  # MPICH's options for Fortran must not reach the C sources of a target that has both.
  if(MPI_Fortran_COMPILE_OPTIONS)
    set_property(TARGET MPI::MPI_Fortran PROPERTY INTERFACE_COMPILE_OPTIONS
      "$<$<COMPILE_LANGUAGE:Fortran>:${MPI_Fortran_COMPILE_OPTIONS}>")
  endif()
else()
  find_package(MPI REQUIRED COMPONENTS C)
endif()
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)

if(SELVAGE_SOLVER)
  find_package(tomlplusplus REQUIRED)
  find_package(xsimd REQUIRED)
  find_package(METIS REQUIRED)
  pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)
  pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

  # Debian installs one HDF5 for each MPI, side by side.
  if(NOT HDF5_C_COMPILER_EXECUTABLE AND MPI_C_INCLUDE_DIRS MATCHES "^/usr/(lib|include)/[^;]*(openmpi|mpich)")
    find_program(HDF5_C_COMPILER_EXECUTABLE h5pcc.${CMAKE_MATCH_2})
  endif()
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 REQUIRED COMPONENTS C)
  if(NOT HDF5_IS_PARALLEL)
    message(FATAL_ERROR "Selvage needs an HDF5 built for MPI; found a serial one: ${HDF5_LIBRARIES}")
  endif()
endif()
