selvage_library(halo_fortran selvage_halo_c.f90 selvage_halo_routines.f90 selvage_halo.f90)
target_link_libraries(selvage_halo_fortran PUBLIC selvage::halo MPI::MPI_Fortran)
target_include_directories(selvage_halo_fortran PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>")

selvage_library(halo_examples selvage_halo_examples.f90)
target_link_libraries(selvage_halo_examples PUBLIC selvage::halo_fortran)
