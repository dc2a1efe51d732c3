add_library(selvage_fortran STATIC selvage.f90 selvage_bindings.f90)
add_library(selvage::fortran ALIAS selvage_fortran)
set_target_properties(selvage_fortran PROPERTIES EXPORT_NAME fortran)
target_include_directories(selvage_fortran PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>")
target_link_libraries(selvage_fortran PUBLIC MPI::MPI_Fortran PRIVATE selvage::capi)

add_executable(selvage-fortran main.f90)
if(TARGET selvage::watch)
  target_link_libraries(selvage-fortran PRIVATE selvage::watch)
endif()
target_link_libraries(selvage-fortran PRIVATE selvage::fortran selvage::halo_examples)
