selvage_library(base exact_sum.cpp files.cpp spelling.cpp)
target_link_libraries(selvage_base PUBLIC fmt::fmt)
