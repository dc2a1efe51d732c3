selvage_sources(sources)
selvage_library(display ${sources})
target_link_libraries(selvage_display PUBLIC selvage::base)
