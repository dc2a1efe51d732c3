include(SelvageTestTools)
if(missing_test_tools)
  return()
endif()
include(support/SelvageTests.cmake)

set(folders halo recorder watch checks watchdog paths report profile bench/halo bench/profile bench/watch)
if(SELVAGE_SOLVER)
  list(APPEND folders grid dg formulas solver files check_mpi failures install bench/solver)
endif()

# A test carries its folder's name as a label, for `ctest -L`.
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
  set_property(DIRECTORY ${folder} PROPERTY LABELS ${folder})
endforeach()
