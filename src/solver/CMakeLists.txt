selvage_sources(sources)
selvage_library(solver ${sources})
target_link_libraries(selvage_solver PUBLIC selvage::output selvage::halo selvage::cli
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
