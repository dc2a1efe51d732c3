# Finds what only the tests need, and lists what is absent in missing_test_tools.

function(selvage_python_serves_tests result candidate)
  execute_process(COMMAND "${candidate}" -c "import pytest, numpy, h5py"
                  RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_package(GTest QUIET)
find_package(OpenMP QUIET COMPONENTS C Fortran)
# Debian's Python packages serve Debian's interpreter, which need not be the first on the path.
find_program(SELVAGE_PYTHON python3 HINTS "$ENV{CONDA_PREFIX}/bin" /usr/bin
             VALIDATOR selvage_python_serves_tests)

set(missing_test_tools "")
if(NOT GTest_FOUND)
  list(APPEND missing_test_tools "GoogleTest")
endif()
if(NOT OpenMP_C_FOUND OR NOT OpenMP_Fortran_FOUND)
  list(APPEND missing_test_tools "OpenMP for C and Fortran")
endif()
if(NOT SELVAGE_PYTHON)
  list(APPEND missing_test_tools "a python3 with pytest, numpy and h5py")
endif()

if(missing_test_tools)
  list(JOIN missing_test_tools " and " tools)
  set(notice "The tests are left out, for want of ${tools}. run/tests installs what they need.")
  if(NOT SELVAGE_TESTS STREQUAL "AUTO")
    message(FATAL_ERROR "The tests need ${tools}.")
  endif()
  message(STATUS "${notice}")
  # A run of no tests must not look like a pass.
  add_test(NAME test-tools COMMAND "${CMAKE_COMMAND}" -E echo "${notice}")
  set_tests_properties(test-tools PROPERTIES WILL_FAIL ON)
endif()
