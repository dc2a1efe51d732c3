selvage_library(config case.cpp definition.cpp document.cpp fields.cpp formula.cpp problem.cpp value.cpp)
target_link_libraries(selvage_config PUBLIC selvage::base selvage::grid
                      PRIVATE tomlplusplus::tomlplusplus PkgConfig::muparser)
