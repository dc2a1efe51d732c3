selvage_sources(sources)
selvage_library(rounds ${sources})
target_link_libraries(selvage_rounds PUBLIC selvage::diagnose)
# As for diagnose.
target_compile_options(selvage_rounds PRIVATE -O1 -fwrapv)
