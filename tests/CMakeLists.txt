include(SelvageTestTools)
if(missing_test_tools)
  return()
endif()
include(support/SelvageTests.cmake)

# A test carries its folder's name as a label, for `ctest -L`.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     */CMakeLists.txt bench/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  get_filename_component(folder "${folder}" DIRECTORY)
  add_subdirectory(${folder})
  set_property(DIRECTORY ${folder} PROPERTY LABELS ${folder})
endforeach()
