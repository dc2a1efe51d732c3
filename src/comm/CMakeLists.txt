selvage_library(comm agree.cpp communicator.cpp requests.cpp session.cpp waiting.cpp window.cpp)
target_link_libraries(selvage_comm PUBLIC selvage::base MPI::MPI_CXX)
