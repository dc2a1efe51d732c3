selvage_sources(sources)
selvage_library(rounds ${sources})
target_link_libraries(selvage_rounds PUBLIC selvage::diagnose)
# None of this is on a fast path, and it builds in half the time.
target_compile_options(selvage_rounds PRIVATE -O1)
