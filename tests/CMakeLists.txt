include(support/SelvageTests.cmake)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt bench/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  get_filename_component(folder "${folder}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
