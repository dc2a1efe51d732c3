selvage_library(config case.cpp document.cpp fields.cpp formula.cpp problem.cpp value.cpp)
target_link_libraries(selvage_config PUBLIC selvage::base
                      PRIVATE tomlplusplus::tomlplusplus PkgConfig::muparser)
