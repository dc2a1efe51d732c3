# cmake --build build --target bench_profile, and then tests/bench/profile/prediction.py
foreach(program jacobi unstructured)
  add_executable(bench_${program} EXCLUDE_FROM_ALL ${program}.c)
  target_link_libraries(bench_${program} PRIVATE selvage::halo)
  # GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no length.
  target_compile_options(bench_${program} PRIVATE -O2 -g
                         $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
endforeach()
add_custom_target(bench_profile DEPENDS bench_jacobi bench_unstructured)
