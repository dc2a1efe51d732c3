if(NOT TARGET selvage::report)
  return()
endif()

selvage_gtest(report SOURCES test_statistics.cpp LIBRARIES selvage::report)

add_executable(own_strategies own_strategies.cpp)
if(TARGET selvage::watch)
  target_link_libraries(own_strategies PRIVATE selvage::watch)
endif()
target_link_libraries(own_strategies PRIVATE selvage::capi)

selvage_pytest(compare)
selvage_pytest(saved_runs)
