selvage_library(report
  checks.cpp command.cpp job.cpp measure.cpp rehearsal.cpp timing.cpp
  saved.cpp scaling.cpp statistics.cpp
  csv.cpp html.cpp plots.cpp svg.cpp terminal.cpp wording.cpp)
target_link_libraries(selvage_report PUBLIC selvage::solver
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
