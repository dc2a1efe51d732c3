pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)

selvage_sources(sources)
selvage_library(diagnose ${sources})
target_link_libraries(selvage_diagnose
  PUBLIC selvage::base
  PRIVATE PkgConfig::libdw Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# None of this is on a fast path, and it builds in half the time.
target_compile_options(selvage_diagnose PRIVATE -O1)
# A faulty program's record may hold any number, so sums of them must not be undefined.
target_compile_options(selvage_diagnose PRIVATE -fwrapv)
