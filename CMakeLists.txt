cmake_minimum_required(VERSION 3.25)
set(parent_has_cxx ${CMAKE_CXX_COMPILER_LOADED})
project(Selvage VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A high-order solver mini-app for studying and trusting MPI halo exchanges")

option(SELVAGE_SOLVER "Build the solver; without it, only the halo library and the recorder" ON)
option(SELVAGE_HALO "Build the halo library; without it, only the recorder, and no Fortran" ON)
option(SELVAGE_INSTALL "Add the installation rules" ${PROJECT_IS_TOP_LEVEL})
option(SELVAGE_WERROR "Treat compiler warnings as errors" OFF)
option(SELVAGE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(SELVAGE_TESTS AUTO CACHE STRING "Build the tests: ON, OFF, or AUTO for when their tools exist")
endif()

set(selvage_languages C CXX)
if(SELVAGE_HALO)
  list(APPEND selvage_languages Fortran)
  enable_language(Fortran)
else()
  set(SELVAGE_SOLVER OFF)
  set(SELVAGE_TESTS OFF)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(SelvageTargets)
include(SelvageArithmetic)
include(SelvageDependencies)

# docs/architecture.md says which folder may use which, and .ci/layers checks it.
set(folders src/base src/cli src/display src/diagnose src/profile src/rounds src/watch)
if(SELVAGE_HALO)
  list(APPEND folders src/comm src/halo src/report src/replay fortran/halo)
endif()
if(SELVAGE_SOLVER)
  list(APPEND folders src/numerics src/physics src/grid src/dg src/io src/config src/output
                      src/solver src/compare src/capi src/check_mpi src/reproduce fortran)
endif()
foreach(folder IN LISTS folders ITEMS src/app)
  add_subdirectory(${folder})
endforeach()

if(SELVAGE_HALO)
  include(SelvageConsumers)
  include(SelvageInstall)
else()
  # Someone is waiting with a hang, and much of this build would go to reading these.
  foreach(target diagnose profile watch)
    target_precompile_headers(selvage_${target} PRIVATE <algorithm> <deque> <filesystem> <functional>
      <list> <map> <memory> <mutex> <optional> <set> <span> <thread> <unordered_map> <vector> <fmt/core.h>)
  endforeach()
endif()

if(SELVAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
