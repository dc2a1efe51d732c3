# Keeps floating-point arithmetic as it is written. If the compiler chose where to fuse or reorder,
# the bits would depend on which loop met a value, and so on the number of ranks.

# By CMake's name for the compiler. Intel's default to fast maths and flush tiny numbers to zero.
set(exact_GNU -ffp-contract=off)
set(exact_Clang -ffp-contract=off)
set(exact_ARMClang -ffp-contract=off)
set(exact_CrayClang -ffp-contract=off)
set(exact_LLVMFlang -ffp-contract=off)
set(exact_IntelLLVM -fp-model=precise -ffp-contract=off -Wno-overriding-option -no-ftz)
set(exact_Fortran_IntelLLVM -fp-model=precise -no-fma -no-ftz)
set(exact_Intel -fp-model=precise -no-fma -no-ftz)
set(exact_NVHPC -Kieee -Mnofma -Mnoflushz -Mnodaz)
set(exact_Cray -hfp0 -hflex_mp=intolerant)

# Runs a probe as the solver would be built, and stops if it reports any liberty.
function(selvage_require_exact_arithmetic language probe)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(CMAKE_TRY_COMPILE_CONFIGURATION ${CMAKE_BUILD_TYPE})
  get_directory_property(inherited COMPILE_OPTIONS)
  get_directory_property(inherited_for_link LINK_OPTIONS)
  list(FILTER inherited EXCLUDE REGEX "[$<>]")
  list(FILTER inherited_for_link EXCLUDE REGEX "[$<>]")
  string(STRIP "${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}} ${CMAKE_EXE_LINKER_FLAGS}" flags)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(WARNING "The ${language} compiler's arithmetic is not checked, since nothing that it "
                    "builds can run here. Set CMAKE_CROSSCOMPILING_EMULATOR.")
    return()
  endif()
  try_run(failed built SOURCES "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/arithmetic/${probe}" NO_CACHE
          CMAKE_FLAGS "-DCMAKE_${language}_FLAGS_${type}=${CMAKE_${language}_FLAGS_${type}}"
          COMPILE_DEFINITIONS ${inherited} ${ARGN} LINK_OPTIONS ${inherited_for_link} ${ARGN}
          COMPILE_OUTPUT_VARIABLE log RUN_OUTPUT_STDOUT_VARIABLE liberties
          RUN_OUTPUT_STDERR_VARIABLE complaints)
  if(NOT built)
    message(FATAL_ERROR "The check of ${language} arithmetic did not compile:\n${log}")
  elseif(failed)
    # As when the flags are for newer processors than this one.
    message(WARNING "The ${language} compiler's arithmetic is not checked: ${failed} ${complaints}")
  elseif(liberties)
    string(REGEX REPLACE "([^\n]+)\n" "  - \\1\n" liberties "${liberties}")
    message(FATAL_ERROR
      "With ${CMAKE_${language}_COMPILER} and the flags \"${flags}\":\n${liberties}"
      "The solver would not give the same bits on any number of ranks, or would miss a blow-up. "
      "Remove -ffast-math, -Ofast and their like from CMAKE_${language}_FLAGS, or give the "
      "compiler's own flags for IEEE arithmetic there.")
  endif()
endfunction()

set(probe_CXX probe.cpp)
set(probe_Fortran probe.f90)
foreach(language IN LISTS selvage_languages)
  set(compiler ${CMAKE_${language}_COMPILER_ID})
  if(DEFINED exact_${language}_${compiler})
    set(exact ${exact_${language}_${compiler}})
  else()
    set(exact ${exact_${compiler}})
  endif()
  if(SELVAGE_SOLVER AND probe_${language})
    selvage_require_exact_arithmetic(${language} ${probe_${language}} ${exact})
  endif()
  list(TRANSFORM exact REPLACE "(.+)" "$<$<COMPILE_LANGUAGE:${language}>:\\1>" OUTPUT_VARIABLE options)
  add_compile_options(${options})
  # Start-up code that the link adds may set the processor to flush.
  if(compiler MATCHES "Intel|NVHPC")
    list(TRANSFORM exact REPLACE "(.+)" "$<$<LINK_LANGUAGE:${language}>:\\1>" OUTPUT_VARIABLE options)
    add_link_options(${options})
  endif()
endforeach()
