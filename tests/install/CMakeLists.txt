if(SELVAGE_INSTALL AND SELVAGE_SOLVER AND NOT SELVAGE_SANITIZE)
  selvage_pytest(arithmetic)
  selvage_pytest(installation)
  set_property(TEST arithmetic installation APPEND PROPERTY ENVIRONMENT
    "SELVAGE_TEST_CMAKE=${CMAKE_COMMAND}" "SELVAGE_TEST_CXX=${MPI_CXX_COMPILER}"
    "SELVAGE_TEST_C=${MPI_C_COMPILER}" "SELVAGE_TEST_Fortran=${MPI_Fortran_COMPILER}"
    "FC=${CMAKE_Fortran_COMPILER}")
endif()
