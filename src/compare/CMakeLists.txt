selvage_library(compare case.cpp command.cpp)
target_link_libraries(selvage_compare PUBLIC selvage::report selvage::solver)

# Programs written against release 0.1 reach this folder through selvage::report and its headers.
set(from_outside "$<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>")
target_link_libraries(selvage_report INTERFACE
  "$<INSTALL_INTERFACE:selvage::compare>" "$<BUILD_INTERFACE:$<${from_outside}:selvage::compare>>")
target_include_directories(selvage_compare PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/released>")
if(SELVAGE_INSTALL)
  install(DIRECTORY released/report DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/selvage")
endif()
