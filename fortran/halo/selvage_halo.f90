! Halo exchange on a program's own arrays. docs/library.md has examples.
!
! Every procedure of a plan but chosen is collective. One that fails prints the cause and ends the
! job, unless it was passed stat, which is then nonzero while halo_error() has the cause.
module selvage_halo
  use, intrinsic :: iso_c_binding, only: c_int, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use mpi_f08, only: MPI_Comm, MPI_THREAD_SINGLE
  use selvage_halo_c
  use selvage_halo_routines, only: halo_message, halo_register, halo_routine
  implicit none
  private
  public :: halo_neighbour, halo_plan, halo_error, halo_thread_level
  public :: halo_message, halo_register, halo_routine

  character(*), parameter :: default_strategy = "waitall-both"

  ! The entries that go to one rank, and those that what it sends goes into. Ranks count from 0
  ! and entries from 1. A list that is not allocated is empty.
  type :: halo_neighbour
    integer :: rank
    integer, allocatable :: send(:), receive(:)
  end type

  ! A handle, like a communicator: a copy refers to the same plan, which is freed once.
  type :: halo_plan
    private
    type(c_ptr) :: handle = c_null_ptr
    integer :: comm = 0
  contains
    ! (comm, neighbours [, strategy, stat])
    generic :: create => create_integer, create_f08
    ! (comm, owned, ghosts [, strategy, stat]), for arrays of owned entries and then ghosts
    generic :: create_from_global => global_integer_64, global_integer_32, global_f08_64, &
      global_f08_32
    ! (array [, block, stat]). An array's last dimension counts its entries, unless block is given.
    generic :: start => start_real64, start_real32, start_int32, start_int64
    generic :: start_sum => sum_real64, sum_real32, sum_int32, sum_int64
    ! (array [, stat]). Overwrites the ghosts, or after start_sum adds them to their owners.
    generic :: finish => finish_real64, finish_real32, finish_int32, finish_int64
    procedure :: chosen
    procedure :: free => free_plan
    procedure, private :: create_integer, create_f08
    procedure, private :: global_integer_64, global_integer_32, global_f08_64, global_f08_32
    procedure, private :: start_real64, start_real32, start_int32, start_int64
    procedure, private :: sum_real64, sum_real32, sum_int32, sum_int64
    procedure, private :: finish_real64, finish_real32, finish_int32, finish_int64
  end type

contains

  function halo_error() result(message)
    character(:), allocatable :: message
    message = from_c(c_error())
  end function

  ! The level to ask of MPI_Init_thread. An unknown name is refused when the plan is created.
  integer function halo_thread_level(strategy) result(level)
    character(*), intent(in) :: strategy
    if (c_thread_level(to_c(strategy, ""), level) /= 0) level = MPI_THREAD_SINGLE
  end function

  ! The strategy that did the latest exchange: for auto, the one that it chose.
  function chosen(plan) result(name)
    class(halo_plan), intent(in) :: plan
    character(:), allocatable :: name
    name = from_c(c_chosen(plan%handle))
  end function

  ! Completes an exchange that is under way, and frees the plan.
  subroutine free_plan(plan)
    class(halo_plan), intent(inout) :: plan
    call c_free(plan%handle)
  end subroutine

  subroutine create_integer(plan, comm, neighbours, strategy, stat)
    class(halo_plan), intent(inout) :: plan
    integer, intent(in) :: comm
    type(halo_neighbour), intent(in) :: neighbours(:)
    character(*), intent(in), optional :: strategy
    integer, intent(out), optional :: stat
    integer(c_int), dimension(size(neighbours)) :: ranks, sends, receives
    integer(c_int), allocatable :: send_indices(:), receive_indices(:)
    integer :: i, sent, received
    do i = 1, size(neighbours)
      ranks(i) = neighbours(i)%rank
      sends(i) = length(neighbours(i)%send)
      receives(i) = length(neighbours(i)%receive)
    end do
    allocate (send_indices(sum(sends)), receive_indices(sum(receives)))
    sent = 0
    received = 0
    do i = 1, size(neighbours)
      call append(neighbours(i)%send, send_indices, sent)
      call append(neighbours(i)%receive, receive_indices, received)
    end do
    call plan%free()
    plan%comm = comm
    call report(c_create(comm, size(ranks), ranks, sends, send_indices, receives, receive_indices, &
                         to_c(strategy, default_strategy), plan%handle), comm, stat)
  end subroutine

  integer function length(list)
    integer, allocatable, intent(in) :: list(:)
    length = 0
    if (allocated(list)) length = size(list)
  end function

  subroutine append(list, all, filled)
    integer, allocatable, intent(in) :: list(:)
    integer(c_int), intent(inout) :: all(:)
    integer, intent(inout) :: filled
    if (allocated(list)) all(filled + 1:filled + size(list)) = list
    filled = filled + length(list)
  end subroutine

  subroutine create_f08(plan, comm, neighbours, strategy, stat)
    class(halo_plan), intent(inout) :: plan
    type(MPI_Comm), intent(in) :: comm
    type(halo_neighbour), intent(in) :: neighbours(:)
    character(*), intent(in), optional :: strategy
    integer, intent(out), optional :: stat
    call plan%create(comm%MPI_VAL, neighbours, strategy, stat)
  end subroutine

  subroutine global_integer_64(plan, comm, owned, ghosts, strategy, stat)
    class(halo_plan), intent(inout) :: plan
    integer, intent(in) :: comm
    integer(int64), intent(in) :: owned(:), ghosts(:)
    character(*), intent(in), optional :: strategy
    integer, intent(out), optional :: stat
    call plan%free()
    plan%comm = comm
    call report(c_create_from_global(comm, size(owned), owned, size(ghosts), ghosts, &
                                     to_c(strategy, default_strategy), plan%handle), comm, stat)
  end subroutine

  subroutine global_integer_32(plan, comm, owned, ghosts, strategy, stat)
    class(halo_plan), intent(inout) :: plan
    integer, intent(in) :: comm
    integer(int32), intent(in) :: owned(:), ghosts(:)
    character(*), intent(in), optional :: strategy
    integer, intent(out), optional :: stat
    call plan%create_from_global(comm, int(owned, int64), int(ghosts, int64), strategy, stat)
  end subroutine

  subroutine global_f08_64(plan, comm, owned, ghosts, strategy, stat)
    class(halo_plan), intent(inout) :: plan
    type(MPI_Comm), intent(in) :: comm
    integer(int64), intent(in) :: owned(:), ghosts(:)
    character(*), intent(in), optional :: strategy
    integer, intent(out), optional :: stat
    call plan%create_from_global(comm%MPI_VAL, owned, ghosts, strategy, stat)
  end subroutine

  subroutine global_f08_32(plan, comm, owned, ghosts, strategy, stat)
    class(halo_plan), intent(inout) :: plan
    type(MPI_Comm), intent(in) :: comm
    integer(int32), intent(in) :: owned(:), ghosts(:)
    character(*), intent(in), optional :: strategy
    integer, intent(out), optional :: stat
    call plan%create_from_global(comm%MPI_VAL, owned, ghosts, strategy, stat)
  end subroutine

  subroutine start_any(plan, starter, array, value_type, block, stat)
    class(halo_plan), intent(inout) :: plan
    procedure(c_starter) :: starter
    type(*), intent(in), target :: array(..)
    integer(c_int), intent(in) :: value_type
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    integer :: values, axis
    values = 1
    do axis = 1, rank(array) - 1
      values = values*size(array, axis)
    end do
    if (present(block)) values = block
    call report(starter(plan%handle, address(array), value_type, size(array, kind=int64), values), &
                plan%comm, stat)
  end subroutine

  subroutine finish_any(plan, array, value_type, stat)
    class(halo_plan), intent(inout) :: plan
    type(*), intent(inout), target :: array(..)
    integer(c_int), intent(in) :: value_type
    integer, intent(out), optional :: stat
    call report(c_finish(plan%handle, address(array), value_type, size(array, kind=int64)), &
                plan%comm, stat)
  end subroutine

  ! The callers have made the array contiguous.
  type(c_ptr) function address(array)
    type(*), target :: array(..)
    address = c_null_ptr
    if (size(array, kind=int64) > 0) address = c_loc(array)
  end function

  ! The rest only names each type, which Fortran cannot do once for all.

  subroutine start_real64(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    real(real64), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start, array, type_real64, block, stat)
  end subroutine

  subroutine start_real32(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    real(real32), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start, array, type_real32, block, stat)
  end subroutine

  subroutine start_int32(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    integer(int32), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start, array, type_int32, block, stat)
  end subroutine

  subroutine start_int64(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    integer(int64), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start, array, type_int64, block, stat)
  end subroutine

  subroutine sum_real64(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    real(real64), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start_sum, array, type_real64, block, stat)
  end subroutine

  subroutine sum_real32(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    real(real32), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start_sum, array, type_real32, block, stat)
  end subroutine

  subroutine sum_int32(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    integer(int32), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start_sum, array, type_int32, block, stat)
  end subroutine

  subroutine sum_int64(plan, array, block, stat)
    class(halo_plan), intent(inout) :: plan
    integer(int64), intent(in), contiguous, target :: array(..)
    integer, intent(in), optional :: block
    integer, intent(out), optional :: stat
    call start_any(plan, c_start_sum, array, type_int64, block, stat)
  end subroutine

  subroutine finish_real64(plan, array, stat)
    class(halo_plan), intent(inout) :: plan
    real(real64), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call finish_any(plan, array, type_real64, stat)
  end subroutine

  subroutine finish_real32(plan, array, stat)
    class(halo_plan), intent(inout) :: plan
    real(real32), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call finish_any(plan, array, type_real32, stat)
  end subroutine

  subroutine finish_int32(plan, array, stat)
    class(halo_plan), intent(inout) :: plan
    integer(int32), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call finish_any(plan, array, type_int32, stat)
  end subroutine

  subroutine finish_int64(plan, array, stat)
    class(halo_plan), intent(inout) :: plan
    integer(int64), intent(inout), contiguous, target :: array(..)
    integer, intent(out), optional :: stat
    call finish_any(plan, array, type_int64, stat)
  end subroutine

end module
