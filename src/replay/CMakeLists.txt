selvage_sources(sources)
selvage_library(replay ${sources})
target_link_libraries(selvage_replay PUBLIC selvage::report selvage::profile)
