selvage_library(base exact_sum.cpp files.cpp output_guard.cpp spelling.cpp)
target_link_libraries(selvage_base PUBLIC fmt::fmt)
# Older releases declare fmt::format in <fmt/core.h>, which compiles much faster than the rest.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(selvage_base PUBLIC FMT_DEPRECATED_HEAVY_CORE)
endif()
