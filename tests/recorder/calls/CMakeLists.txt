# Optimised, and without frame pointers wherever the compiler can do without, as real codes are.
set(optimised -O2 -fomit-frame-pointer)

foreach(bytes 16 208)
  add_library(recorder_plugin_${bytes} MODULE plugin.c)
  target_compile_definitions(recorder_plugin_${bytes} PRIVATE FRAME_BYTES=${bytes})
  target_compile_options(recorder_plugin_${bytes} PRIVATE ${optimised})
endforeach()

add_executable(test_path_cache test_path_cache.cpp
  "${PROJECT_SOURCE_DIR}/src/recorder/stack/call_stack.cpp" "${PROJECT_SOURCE_DIR}/src/recorder/stack/path_cache.cpp")
target_compile_options(test_path_cache PRIVATE ${optimised})
target_link_libraries(test_path_cache PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_test(NAME path_cache COMMAND test_path_cache
         $<TARGET_FILE:recorder_plugin_16> $<TARGET_FILE:recorder_plugin_208>)
selvage_test_properties(path_cache 300 1)

selvage_gtest(biased_lock
  SOURCES test_biased_lock.cpp "${PROJECT_SOURCE_DIR}/src/recorder/runtime/biased_lock.cpp")
target_compile_options(test_biased_lock PRIVATE -O2)

add_executable(recorder_calls calls.c)
target_include_directories(recorder_calls PRIVATE ../findings)
target_link_libraries(recorder_calls PRIVATE MPI::MPI_C Threads::Threads)
target_compile_options(recorder_calls PRIVATE -O1 $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
selvage_pytest(recorder TIMEOUT 600)
