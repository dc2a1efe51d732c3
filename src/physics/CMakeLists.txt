selvage_library(physics equation.cpp)
target_link_libraries(selvage_physics PUBLIC selvage::base)
target_include_directories(selvage_physics SYSTEM
  PRIVATE $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>)
