# What other projects need of the targets, besides what Selvage itself does.

if(SELVAGE_SOLVER)
  # Users link selvage::solver from C as well, and selvage::fortran for both modules.
  target_link_libraries(selvage_solver INTERFACE selvage::capi)
  target_link_libraries(selvage_fortran INTERFACE selvage::halo_fortran)
endif()

if(PROJECT_IS_TOP_LEVEL OR parent_has_cxx)
  target_compile_features(selvage_base INTERFACE cxx_std_20)
else()
  # A C or Fortran project that fetches Selvage links with its own compiler, and CMake refuses
  # any C++ feature that reaches it.
  target_link_libraries(selvage_base INTERFACE stdc++ m)
  foreach(library fmt::fmt tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
    if(TARGET ${library})
      set_property(TARGET ${library} PROPERTY INTERFACE_COMPILE_FEATURES "")
    endif()
  endforeach()
endif()
