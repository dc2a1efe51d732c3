selvage_sources(sources)
selvage_library(reproduce ${sources})
target_link_libraries(selvage_reproduce PUBLIC selvage::solver)
