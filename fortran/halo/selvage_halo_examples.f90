! A worked example of bringing your own exchange: a loop that hangs after some 150,000 good
! iterations, and its cure. Put yours beside them, and selvage-fortran can run, soak and compare it.
module selvage_halo_examples
  use mpi_f08
  use selvage_halo, only: halo_message, halo_register
  implicit none
  private
  public :: register_example_exchanges

  integer, parameter :: tag = 1

contains

  subroutine register_example_exchanges()
    call halo_register("fortran-leaky", leaky_exchange, warning= &
                       "strategy 'fortran-leaky' is faulty on purpose: it never waits for its sends")
    call halo_register("fortran-cured", cured_exchange)
  end subroutine

  ! Small sends finish at once, so this works at low order. A larger one keeps its request for
  ! ever, and may still be reading its buffer when the next stage refills it.
  subroutine leaky_exchange(comm, messages)
    integer, intent(in) :: comm
    type(halo_message), intent(in) :: messages(:)
    type(MPI_Request) :: receives(size(messages)), sends(size(messages))
    call post(MPI_Comm(comm), messages, receives, sends)
    call MPI_Waitall(size(receives), receives, MPI_STATUSES_IGNORE)
  end subroutine

  subroutine cured_exchange(comm, messages)
    integer, intent(in) :: comm
    type(halo_message), intent(in) :: messages(:)
    type(MPI_Request) :: receives(size(messages)), sends(size(messages))
    call post(MPI_Comm(comm), messages, receives, sends)
    call MPI_Waitall(size(receives), receives, MPI_STATUSES_IGNORE)
    call MPI_Waitall(size(sends), sends, MPI_STATUSES_IGNORE)
  end subroutine

  subroutine post(comm, messages, receives, sends)
    type(MPI_Comm), intent(in) :: comm
    type(halo_message), intent(in) :: messages(:)
    type(MPI_Request), intent(out) :: receives(:), sends(:)
    integer :: i
    do i = 1, size(messages)
      call MPI_Irecv(messages(i)%receive, size(messages(i)%receive), MPI_DOUBLE_PRECISION, &
                     messages(i)%rank, tag, comm, receives(i))
    end do
    do i = 1, size(messages)
      call MPI_Isend(messages(i)%send, size(messages(i)%send), MPI_DOUBLE_PRECISION, &
                     messages(i)%rank, tag, comm, sends(i))
    end do
  end subroutine

end module
