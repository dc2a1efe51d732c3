! Two chemicals react and diffuse on a periodic square, with a nine-point stencil.
program stencil
  use mpi_f08
  implicit none
  integer, parameter :: cells = 60
  double precision, allocatable :: u(:, :), v(:, :), rate(:, :)
  double precision :: total
  type(MPI_Comm) :: cart
  integer :: ranks, me, dims(2) = 0, at(2), first(2), n(2), i, j, step

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Dims_create(ranks, 2, dims)
  call MPI_Cart_create(MPI_COMM_WORLD, 2, dims, [.true., .true.], .true., cart)
  call MPI_Comm_rank(cart, me)
  call MPI_Cart_coords(cart, me, 2, at)
  first = at*cells/dims
  n = (at + 1)*cells/dims - first
  allocate (u(0:n(1) + 1, 0:n(2) + 1), v(0:n(1) + 1, 0:n(2) + 1), source=1d0)
  forall (i=1:n(1), j=1:n(2)) v(i, j) = mod((first(1) + i)*(first(2) + j), 7)/14d0

  do step = 1, 50
    call exchange_by_hand()
    rate = u(1:n(1), 1:n(2))*v(1:n(1), 1:n(2))**2
    u(1:n(1), 1:n(2)) = 0.96d0*mean(u) - rate + 0.04d0
    v(1:n(1), 1:n(2)) = 0.90d0*mean(v) + rate
  end do

  call MPI_Reduce(sum(v(1:n(1), 1:n(2))**2), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, cart)
  if (me == 0) print '(es22.15)', total
  call MPI_Finalize()
contains
  function mean(f)
    double precision :: f(0:, 0:), mean(n(1), n(2))
    forall (i=1:n(1), j=1:n(2)) mean(i, j) = sum(f(i - 1:i + 1, j - 1:j + 1))/9
  end function

  ! The second sweep takes the first one's ghosts along, which fills the corners.
  subroutine exchange_by_hand()
    double precision :: x_out(n(2), 2), x_in(n(2), 2), y_out(0:n(1) + 1, 2), y_in(0:n(1) + 1, 2)
    integer :: way, from, to, edge, ghost
    do way = -1, 1, 2
      call MPI_Cart_shift(cart, 0, way, from, to)
      edge = merge(n(1), 1, way > 0)
      ghost = merge(0, n(1) + 1, way > 0)
      x_out(:, 1) = u(edge, 1:n(2))
      x_out(:, 2) = v(edge, 1:n(2))
      call MPI_Sendrecv(x_out, size(x_out), MPI_DOUBLE_PRECISION, to, 0, &
                        x_in, size(x_in), MPI_DOUBLE_PRECISION, from, 0, cart, MPI_STATUS_IGNORE)
      u(ghost, 1:n(2)) = x_in(:, 1)
      v(ghost, 1:n(2)) = x_in(:, 2)
    end do
    do way = -1, 1, 2
      call MPI_Cart_shift(cart, 1, way, from, to)
      edge = merge(n(2), 1, way > 0)
      ghost = merge(0, n(2) + 1, way > 0)
      y_out(:, 1) = u(:, edge)
      y_out(:, 2) = v(:, edge)
      call MPI_Sendrecv(y_out, size(y_out), MPI_DOUBLE_PRECISION, to, 0, &
                        y_in, size(y_in), MPI_DOUBLE_PRECISION, from, 0, cart, MPI_STATUS_IGNORE)
      u(:, ghost) = y_in(:, 1)
      v(:, ghost) = y_in(:, 2)
    end do
  end subroutine
end program
