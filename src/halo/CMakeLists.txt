selvage_library(halo
  buffers.cpp c_interface.cpp exchange.cpp global_numbers.cpp neighbours.cpp packing.cpp plan.cpp
  reduction.cpp registry.cpp strategy.cpp verify.cpp
  strategies/auto.cpp strategies/blocking.cpp strategies/chunked.cpp strategies/naive.cpp
  strategies/neighbor.cpp strategies/ordered.cpp strategies/persistent.cpp strategies/rma.cpp
  strategies/sendrecv.cpp strategies/shared.cpp strategies/user.cpp strategies/waitall_both.cpp)
target_link_libraries(selvage_halo PUBLIC selvage::comm PRIVATE Threads::Threads)
