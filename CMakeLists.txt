cmake_minimum_required(VERSION 3.25)
set(parent_has_cxx ${CMAKE_CXX_COMPILER_LOADED})
project(Selvage VERSION 0.1.0 LANGUAGES C CXX Fortran
        DESCRIPTION "A high-order solver mini-app for studying and trusting MPI halo exchanges")

option(SELVAGE_SOLVER "Build the solver; without it, only the halo library and the recorder" ON)
option(SELVAGE_INSTALL "Add the installation rules" ${PROJECT_IS_TOP_LEVEL})
option(SELVAGE_WERROR "Treat compiler warnings as errors" OFF)
option(SELVAGE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(SELVAGE_TESTS AUTO CACHE STRING "Build the tests: ON, OFF, or AUTO for when their tools exist")
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(SelvageTargets)
include(SelvageDependencies)

# Each folder depends only on those before it.
set(folders src/base src/comm src/halo src/diagnose src/rounds src/watch src/cli
            fortran/halo)
if(SELVAGE_SOLVER)
  list(APPEND folders src/numerics src/physics src/grid src/dg src/io src/config src/output
                      src/solver src/report src/capi fortran)
endif()
foreach(folder IN LISTS folders ITEMS src/app)
  add_subdirectory(${folder})
endforeach()

include(SelvageConsumers)
include(SelvageInstall)

if(SELVAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
