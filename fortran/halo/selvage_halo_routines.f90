! Turns a user's own exchange into a strategy. Users reach this through selvage_halo.
module selvage_halo_routines
  use, intrinsic :: iso_c_binding
  use selvage_halo_c, only: c_message, c_register, report, to_c
  implicit none
  private
  public :: halo_message, halo_routine, halo_register

  ! A neighbour's rank, and the buffers to send to it and to receive from it.
  type :: halo_message
    integer :: rank
    real(c_double), pointer, contiguous :: send(:), receive(:)
  end type

  abstract interface
    ! With mpi_f08, the communicator is MPI_Comm(comm).
    subroutine halo_routine(comm, messages)
      import :: halo_message
      integer, intent(in) :: comm
      type(halo_message), intent(in) :: messages(:)
    end subroutine
  end interface

  ! C cannot point at a Fortran procedure, so it points at one of these. They are never freed.
  type :: registration
    procedure(halo_routine), pointer, nopass :: routine => null()
    type(halo_message), allocatable :: messages(:)
  end type

contains

  ! start runs when an exchange starts, and finish, if given, when it finishes. By then every
  ! receive buffer must be full, and MPI must be done with every send buffer. A warning marks the
  ! routine as faulty on purpose. Needs no MPI. Every rank must register the same names.
  subroutine halo_register(name, start, finish, warning, stat)
    character(*), intent(in) :: name
    procedure(halo_routine) :: start
    procedure(halo_routine), optional :: finish
    character(*), intent(in), optional :: warning
    integer, intent(out), optional :: stat
    type(c_ptr) :: finisher
    finisher = c_null_ptr
    if (present(finish)) finisher = remember(finish)
    call report(c_register(to_c(name, ""), c_funloc(call_registered), remember(start), finisher, &
                           to_c(warning, "")), 0, stat)
  end subroutine

  type(c_ptr) function remember(routine)
    procedure(halo_routine) :: routine
    type(registration), pointer :: kept
    allocate (kept)
    kept%routine => routine
    allocate (kept%messages(0))
    remember = c_loc(kept)
  end function

  subroutine call_registered(comm, neighbours, given, context) &
    bind(c, name="selvage_halo_fortran_call_registered")
    integer(c_int), value :: comm, neighbours
    type(c_message), intent(in) :: given(neighbours)
    type(c_ptr), value :: context
    type(registration), pointer :: kept
    integer :: i
    call c_f_pointer(context, kept)
    if (size(kept%messages) < neighbours) then
      deallocate (kept%messages)
      allocate (kept%messages(neighbours))
    end if
    do i = 1, neighbours
      kept%messages(i)%rank = given(i)%rank
      call c_f_pointer(given(i)%send, kept%messages(i)%send, [given(i)%send_count])
      call c_f_pointer(given(i)%receive, kept%messages(i)%receive, [given(i)%receive_count])
    end do
    call kept%routine(comm, kept%messages(:neighbours))
  end subroutine

end module
