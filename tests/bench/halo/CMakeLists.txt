add_executable(bench_halo EXCLUDE_FROM_ALL bench_halo.cpp)
target_link_libraries(bench_halo PRIVATE selvage::halo)

# PETSc's header refuses any MPI but the one it was built on, which on Debian is Open MPI.
pkg_check_modules(petsc QUIET IMPORTED_TARGET petsc)
if(petsc_FOUND)
  include(CheckIncludeFile)
  set(CMAKE_REQUIRED_LIBRARIES PkgConfig::petsc MPI::MPI_C)
  check_include_file(petscsys.h SELVAGE_PETSC_MATCHES_MPI)
endif()
if(petsc_FOUND AND SELVAGE_PETSC_MATCHES_MPI)
  target_link_libraries(bench_halo PRIVATE PkgConfig::petsc)
  target_compile_definitions(bench_halo PRIVATE WITH_PETSC)
endif()
