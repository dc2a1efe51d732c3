selvage_sources(sources)
selvage_library(profile ${sources})
target_link_libraries(selvage_profile PUBLIC selvage::diagnose selvage::display
                      PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(selvage_profile PRIVATE -O1)
