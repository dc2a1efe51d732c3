! Each rank owns 100 cells of a ring, with a ghost cell at each end.
program ring
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use selvage_halo
  implicit none
  integer, parameter :: n = 100
  type(halo_plan) :: plan
  real(real64) :: u(3, n + 2)
  character(32) :: strategy = "auto"
  integer :: provided, me, ranks, i, owned(n), ghosts(2)

  if (command_argument_count() > 0) call get_command_argument(1, strategy)
  call MPI_Init_thread(halo_thread_level(strategy), provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, me)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  owned = [(me*n + i, i=0, n - 1)]
  ghosts = modulo([owned(1) - 1, owned(n) + 1], ranks*n)
  call plan%create_from_global(MPI_COMM_WORLD, owned, ghosts, strategy)

  do i = 1, 10
    u(:, :n) = spread(owned + i, 1, 3)
    call plan%start(u)
    ! Work that needs no ghost goes here.
    call plan%finish(u)
    if (any(u(:, n + 1:) /= spread(ghosts + i, 1, 3))) error stop "wrong ghosts"
  end do

  if (me == 0) print '(2a)', "ghosts are right with ", plan%chosen()
  call plan%free()
  call MPI_Finalize()
end program
