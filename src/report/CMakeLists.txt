selvage_sources(sources)
selvage_library(report ${sources})
target_link_libraries(selvage_report PUBLIC selvage::halo selvage::cli selvage::display
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
