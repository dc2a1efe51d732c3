selvage_library(physics equation.cpp)
target_link_libraries(selvage_physics PUBLIC selvage::base)
