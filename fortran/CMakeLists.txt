selvage_library(fortran selvage.f90 selvage_bindings.f90)
target_include_directories(selvage_fortran PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_Fortran_MODULE_DIRECTORY}>")
target_link_libraries(selvage_fortran PUBLIC selvage::halo_fortran PRIVATE selvage::solver)

add_executable(selvage-fortran main.f90)
if(TARGET selvage::watch)
  target_link_libraries(selvage-fortran PRIVATE selvage::watch)
endif()
target_link_libraries(selvage-fortran PRIVATE selvage::fortran)
# Intel's compiler keeps `main` in an object that only its own driver links.
# That would also put Intel's sine and the like before the system's, and change the bits.
if(CMAKE_Fortran_COMPILER_ID MATCHES "^Intel")
  target_link_options(selvage_fortran INTERFACE LINKER:--no-as-needed,-l:libm.so.6)
  set_target_properties(selvage-fortran PROPERTIES LINKER_LANGUAGE Fortran)
endif()
