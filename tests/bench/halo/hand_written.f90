! A careful exchange by hand: one sweep for each dimension, which takes the edges and corners along,
! and all fields in one message. Where a rank is its own neighbour it copies with no message.
module hand_written
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  implicit none
  private
  public :: g, n, rho, velocity, mask, psi, set_up, exchange_by_hand

  integer, parameter :: g = 2
  integer :: n
  real(real64), allocatable :: rho(:, :, :), velocity(:, :, :, :)
  logical, allocatable :: mask(:, :, :)
  complex(real64), allocatable :: psi(:, :, :)

  ! A cell takes six doubles and a logical, which is half of one.
  real(real64), allocatable, asynchronous :: outgoing(:, :), incoming(:, :)
  type(MPI_Comm) :: cart
  integer :: me, low(3), high(3)

contains

  subroutine set_up(comm, cells)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: cells
    integer :: d
    cart = comm
    n = cells
    call MPI_Comm_rank(cart, me)
    do d = 1, 3
      call MPI_Cart_shift(cart, d - 1, 1, low(d), high(d))
    end do
    if (allocated(rho)) deallocate (rho, velocity, mask, psi, outgoing, incoming)
    allocate (rho(1 - g:n + g, 1 - g:n + g, 1 - g:n + g))
    allocate (velocity(3, 1 - g:n + g, 1 - g:n + g, 1 - g:n + g))
    allocate (mask(1 - g:n + g, 1 - g:n + g, 1 - g:n + g), psi(1 - g:n + g, 1 - g:n + g, 1 - g:n + g))
    allocate (outgoing(7*g*(n + 2*g)**2, 2), incoming(7*g*(n + 2*g)**2, 2))
  end subroutine

  subroutine exchange_by_hand()
    type(MPI_Request) :: requests(4)
    integer :: d, side, first(3), count(3), cells, doubles, peers(2)
    first = 1
    count = n
    do d = 1, 3
      count(d) = g
      cells = product(count)
      doubles = 6*cells + cells/2
      peers = [low(d), high(d)]
      if (low(d) == me) then
        call wrap(d, rho, velocity, mask, psi)
      else
        do side = 1, 2
          call MPI_Irecv(incoming(:, side), doubles, MPI_DOUBLE_PRECISION, peers(side), 3 - side, &
                         cart, requests(side))
        end do
        do side = 1, 2
          first(d) = merge(1, n - g + 1, side == 1)
          if (peers(side) /= MPI_PROC_NULL) call move(.true., first, count, outgoing(:, side))
          call MPI_Isend(outgoing(:, side), doubles, MPI_DOUBLE_PRECISION, peers(side), side, cart, &
                         requests(2 + side))
        end do
        call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)
        do side = 1, 2
          first(d) = merge(1 - g, n + 1, side == 1)
          if (peers(side) /= MPI_PROC_NULL) call move(.false., first, count, incoming(:, side))
        end do
      end if
      first(d) = 1 - g
      count(d) = n + 2*g
    end do
  end subroutine

  ! Arrays of explicit shape, and loops with the constant g, let the compiler do its best.
  subroutine wrap(d, r, v, m, p)
    integer, intent(in) :: d
    real(real64), intent(inout) :: r(1 - g:n + g, 1 - g:n + g, 1 - g:n + g)
    real(real64), intent(inout) :: v(3, 1 - g:n + g, 1 - g:n + g, 1 - g:n + g)
    logical, intent(inout) :: m(1 - g:n + g, 1 - g:n + g, 1 - g:n + g)
    complex(real64), intent(inout) :: p(1 - g:n + g, 1 - g:n + g, 1 - g:n + g)
    integer :: i, j, k
    select case (d)
    case (1)
      do k = 1, n; do j = 1, n; do i = 1, g
        r(i - g, j, k) = r(n - g + i, j, k); r(n + i, j, k) = r(i, j, k)
        v(:, i - g, j, k) = v(:, n - g + i, j, k); v(:, n + i, j, k) = v(:, i, j, k)
        m(i - g, j, k) = m(n - g + i, j, k); m(n + i, j, k) = m(i, j, k)
        p(i - g, j, k) = p(n - g + i, j, k); p(n + i, j, k) = p(i, j, k)
      end do; end do; end do
    case (2)
      do k = 1, n
        call copy_cells(g*(n + 2*g), r(1 - g, n - g + 1, k), v(1, 1 - g, n - g + 1, k), &
                        m(1 - g, n - g + 1, k), p(1 - g, n - g + 1, k), r(1 - g, 1 - g, k), &
                        v(1, 1 - g, 1 - g, k), m(1 - g, 1 - g, k), p(1 - g, 1 - g, k))
        call copy_cells(g*(n + 2*g), r(1 - g, 1, k), v(1, 1 - g, 1, k), m(1 - g, 1, k), &
                        p(1 - g, 1, k), r(1 - g, n + 1, k), v(1, 1 - g, n + 1, k), &
                        m(1 - g, n + 1, k), p(1 - g, n + 1, k))
      end do
    case (3)
      call copy_cells(g*(n + 2*g)**2, r(:, :, n - g + 1:), v(:, :, :, n - g + 1:), &
                      m(:, :, n - g + 1:), p(:, :, n - g + 1:), r, v, m, p)
      call copy_cells(g*(n + 2*g)**2, r(:, :, 1:), v(:, :, :, 1:), m(:, :, 1:), p(:, :, 1:), &
                      r(:, :, n + 1:), v(:, :, :, n + 1:), m(:, :, n + 1:), p(:, :, n + 1:))
    end select
  end subroutine

  ! Cells that follow one another in memory, which the compiler copies with memcpy.
  subroutine copy_cells(cells, r, v, m, p, to_r, to_v, to_m, to_p)
    integer, intent(in) :: cells
    real(real64), intent(in) :: r(cells), v(3*cells)
    logical, intent(in) :: m(cells)
    complex(real64), intent(in) :: p(cells)
    real(real64), intent(inout) :: to_r(cells), to_v(3*cells)
    logical, intent(inout) :: to_m(cells)
    complex(real64), intent(inout) :: to_p(cells)
    to_r = r; to_v = v; to_m = m; to_p = p
  end subroutine

  ! Lays the message's four parts over the buffer.
  subroutine move(packing, first, count, buffer)
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_loc
    logical, intent(in) :: packing
    integer, intent(in) :: first(3), count(3)
    real(real64), intent(inout), target :: buffer(*)
    complex(real64), pointer, contiguous :: p(:)
    logical, pointer, contiguous :: m(:)
    integer :: cells
    cells = product(count)
    call c_f_pointer(c_loc(buffer(4*cells + 1)), p, [cells])
    call c_f_pointer(c_loc(buffer(6*cells + 1)), m, [cells])
    if (count(1) == g) then
      call copy_thin_box(packing, first, count, rho, velocity, mask, psi, buffer(:cells), &
                         buffer(cells + 1:4*cells), m, p)
    else
      call copy_box(packing, first, count, rho, velocity, mask, psi, buffer(:cells), &
                    buffer(cells + 1:4*cells), m, p)
    end if
  end subroutine

  subroutine copy_thin_box(packing, first, count, r, v, m, p, br, bv, bm, bp)
    logical, intent(in) :: packing
    integer, intent(in) :: first(3), count(3)
    real(real64), intent(inout) :: r(1 - g:n + g, 1 - g:n + g, 1 - g:n + g), br(g, n, n)
    real(real64), intent(inout) :: v(3, 1 - g:n + g, 1 - g:n + g, 1 - g:n + g), bv(3, g, n, n)
    logical, intent(inout) :: m(1 - g:n + g, 1 - g:n + g, 1 - g:n + g), bm(g, n, n)
    complex(real64), intent(inout) :: p(1 - g:n + g, 1 - g:n + g, 1 - g:n + g), bp(g, n, n)
    integer :: i, j, k, x
    x = first(1) - 1
    if (packing) then
      do k = 1, count(3); do j = 1, count(2); do i = 1, g
        br(i, j, k) = r(x + i, j, k); bv(:, i, j, k) = v(:, x + i, j, k)
        bm(i, j, k) = m(x + i, j, k); bp(i, j, k) = p(x + i, j, k)
      end do; end do; end do
    else
      do k = 1, count(3); do j = 1, count(2); do i = 1, g
        r(x + i, j, k) = br(i, j, k); v(:, x + i, j, k) = bv(:, i, j, k)
        m(x + i, j, k) = bm(i, j, k); p(x + i, j, k) = bp(i, j, k)
      end do; end do; end do
    end if
  end subroutine

  ! These boxes have whole rows.
  subroutine copy_box(packing, first, count, r, v, m, p, br, bv, bm, bp)
    logical, intent(in) :: packing
    integer, intent(in) :: first(3), count(3)
    real(real64), intent(inout) :: r(n + 2*g, 1 - g:n + g, 1 - g:n + g)
    real(real64), intent(inout) :: v(3*(n + 2*g), 1 - g:n + g, 1 - g:n + g)
    logical, intent(inout) :: m(n + 2*g, 1 - g:n + g, 1 - g:n + g)
    complex(real64), intent(inout) :: p(n + 2*g, 1 - g:n + g, 1 - g:n + g)
    real(real64), intent(inout) :: br(count(1)*count(2), *), bv(3*count(1)*count(2), *)
    logical, intent(inout) :: bm(count(1)*count(2), *)
    complex(real64), intent(inout) :: bp(count(1)*count(2), *)
    integer :: j, k, plane
    j = first(2)
    do plane = 1, count(3)
      k = first(3) + plane - 1
      if (packing) then
        call copy_cells(count(1)*count(2), r(1, j, k), v(1, j, k), m(1, j, k), p(1, j, k), &
                        br(1, plane), bv(1, plane), bm(1, plane), bp(1, plane))
      else
        call copy_cells(count(1)*count(2), br(1, plane), bv(1, plane), bm(1, plane), bp(1, plane), &
                        r(1, j, k), v(1, j, k), m(1, j, k), p(1, j, k))
      end if
    end do
  end subroutine

end module
