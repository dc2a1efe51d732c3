! The C interface of the halo library, and what it takes to call it. Not for users.
module selvage_halo_c
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: type_real64 = 0, type_real32, type_int32, type_int64
  end enum

  type, bind(c) :: c_message
    integer(c_int) :: rank, send_count, receive_count
    type(c_ptr) :: send, receive
  end type

  abstract interface
    integer(c_int) function c_starter(plan, array, value_type, length, block) bind(c)
      import
      type(c_ptr), value :: plan, array
      integer(c_int), value :: value_type, block
      integer(c_int64_t), value :: length
    end function
  end interface

  procedure(c_starter), bind(c, name="selvage_halo_start") :: c_start
  procedure(c_starter), bind(c, name="selvage_halo_start_sum") :: c_start_sum

  interface
    integer(c_int) function c_create(comm, neighbours, ranks, send_counts, send_indices, &
                                     receive_counts, receive_indices, strategy, plan) &
      bind(c, name="selvage_halo_fortran_create")
      import
      integer(c_int), value :: comm, neighbours
      integer(c_int), intent(in) :: ranks(*), send_counts(*), send_indices(*)
      integer(c_int), intent(in) :: receive_counts(*), receive_indices(*)
      character(kind=c_char), intent(in) :: strategy(*)
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function c_create_from_global(comm, owned_count, owned, ghost_count, ghosts, &
                                                 strategy, plan) &
      bind(c, name="selvage_halo_fortran_create_from_global")
      import
      integer(c_int), value :: comm, owned_count, ghost_count
      integer(c_int64_t), intent(in) :: owned(*), ghosts(*)
      character(kind=c_char), intent(in) :: strategy(*)
      type(c_ptr), intent(out) :: plan
    end function

    subroutine c_free(plan) bind(c, name="selvage_halo_free")
      import
      type(c_ptr), intent(inout) :: plan
    end subroutine

    integer(c_int) function c_finish(plan, array, value_type, length) &
      bind(c, name="selvage_halo_finish")
      import
      type(c_ptr), value :: plan, array
      integer(c_int), value :: value_type
      integer(c_int64_t), value :: length
    end function

    type(c_ptr) function c_chosen(plan) bind(c, name="selvage_halo_chosen")
      import
      type(c_ptr), value :: plan
    end function

    integer(c_int) function c_thread_level(strategy, level) &
      bind(c, name="selvage_halo_thread_level")
      import
      character(kind=c_char), intent(in) :: strategy(*)
      integer(c_int), intent(inout) :: level
    end function

    integer(c_int) function c_register(name, caller, start, finish, warning) &
      bind(c, name="selvage_halo_fortran_register")
      import
      character(kind=c_char), intent(in) :: name(*), warning(*)
      type(c_funptr), value :: caller
      type(c_ptr), value :: start, finish
    end function

    type(c_ptr) function c_error() bind(c, name="selvage_halo_error")
      import
    end function

    subroutine c_stop(comm) bind(c, name="selvage_halo_fortran_stop")
      import
      integer(c_int), value :: comm
    end subroutine

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function to_c(text, default) result(terminated)
    character(*), intent(in), optional :: text
    character(*), intent(in) :: default
    character(:), allocatable :: terminated
    terminated = default//c_null_char
    if (present(text)) terminated = trim(adjustl(text))//c_null_char
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_length(address)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end function

  ! As in Fortran's own statements, a failure ends the program unless the caller passed stat.
  subroutine report(code, comm, stat)
    integer(c_int), intent(in) :: code
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = code
    else if (code /= 0) then
      call c_stop(comm)
    end if
  end subroutine

end module
