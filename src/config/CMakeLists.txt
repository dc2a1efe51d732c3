selvage_sources(sources)
selvage_library(config ${sources})
target_link_libraries(selvage_config PUBLIC selvage::base selvage::grid selvage::dg
                      PRIVATE tomlplusplus::tomlplusplus)
