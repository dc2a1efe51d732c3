! The leaking halo exchange of the README. It stops long before the library would hang.
program ring
  use mpi_f08
  implicit none
  integer, parameter :: n = 64
  double precision, asynchronous :: halo(n), edge(n)
  type(MPI_Request) :: requests(2)
  integer :: me, ranks, left, right, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, me)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  left = modulo(me - 1, ranks)
  right = modulo(me + 1, ranks)
  edge = me
  do step = 1, 20000
    call MPI_Irecv(halo, n, MPI_DOUBLE_PRECISION, left, 1, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(edge, n, MPI_DOUBLE_PRECISION, right, 1, MPI_COMM_WORLD, requests(2))
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE)  ! the fault: 1 should be 2
  end do
  call MPI_Finalize()
end program
