selvage_library(numerics lagrange.cpp quadrature.cpp)
target_link_libraries(selvage_numerics PUBLIC selvage::base)
