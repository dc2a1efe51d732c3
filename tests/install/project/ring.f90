! Each rank owns one entry, and has the next rank's as a ghost.
program ring
  use mpi_f08
  use selvage_halo
  implicit none
  type(halo_plan) :: plan
  integer :: rank, ranks, values(2)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call plan%create_from_global(MPI_COMM_WORLD, [rank + 1], [mod(rank + 1, ranks) + 1])
  values = [10*rank, -1]
  call plan%start(values)
  call plan%finish(values)
  if (rank == 0) print "(a, i0)", "ghost ", values(2)
  call plan%free()
  call MPI_Finalize()
end program
