selvage_library(capi access.cpp lifetime.cpp stepping.cpp)
target_link_libraries(selvage_capi PUBLIC selvage::solver PRIVATE selvage::compare)
