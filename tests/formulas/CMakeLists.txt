if(NOT SELVAGE_SOLVER)
  return()
endif()

selvage_gtest(formula SOURCES formula_test.cpp LIBRARIES selvage::config)
