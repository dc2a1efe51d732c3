selvage_library(solver archive.cpp clock.cpp commands.cpp measures.cpp process.cpp run.cpp
                simulation.cpp soak.cpp summary.cpp terminal.cpp)
target_link_libraries(selvage_solver PUBLIC selvage::output selvage::halo selvage::cli
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
