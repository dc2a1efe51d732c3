pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)

selvage_library(diagnose
  collectives.cpp diagnosis.cpp evidence.cpp folder.cpp formats.cpp fortran_lines.cpp
  local_faults.cpp matching.cpp message_faults.cpp phrases.cpp source_lines.cpp stalls.cpp
  unsafe_sends.cpp wait_graph.cpp)
target_link_libraries(selvage_diagnose
  PUBLIC selvage::base
  PRIVATE PkgConfig::libdw $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# None of this is on a fast path, and it builds in half the time.
target_compile_options(selvage_diagnose PRIVATE -O1)
