# PETSc must be built on the same MPI. Debian's is built on Open MPI.
pkg_check_modules(petsc QUIET IMPORTED_TARGET petsc)
if(petsc_FOUND)
  add_executable(bench_halo EXCLUDE_FROM_ALL bench_halo.cpp)
  target_link_libraries(bench_halo PRIVATE selvage::halo PkgConfig::petsc)
endif()
