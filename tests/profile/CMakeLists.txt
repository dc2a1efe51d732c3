# Optimised, as real codes are, so the compiler inlines wrappers and copies calls.
add_executable(profile_traffic traffic.c)
target_link_libraries(profile_traffic PRIVATE MPI::MPI_C)
# GCC takes MPICH's MPI_STATUSES_IGNORE for an array of no length.
target_compile_options(profile_traffic PRIVATE -O2 -g $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)

add_executable(profile_jacobi jacobi.f90)
target_link_libraries(profile_jacobi PRIVATE MPI::MPI_Fortran)
target_compile_options(profile_jacobi PRIVATE -O2 -g)

selvage_pytest(profile)
selvage_pytest(replay)
