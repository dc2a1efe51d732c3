selvage_library(cli parser.cpp)
target_link_libraries(selvage_cli PUBLIC selvage::base PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
target_compile_definitions(selvage_cli PRIVATE SELVAGE_VERSION="${PROJECT_VERSION}")
