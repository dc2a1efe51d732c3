!> The functions of capi/selvage.h, and the strings that they take. Programs use `selvage`.
module selvage_bindings
  use, intrinsic :: iso_c_binding
  implicit none
  public

  integer(c_int), parameter :: flag_restart = 1, flag_resume = 2, flag_overwrite = 4, &
                               flag_quiet = 8, flag_soak = 16

  !> A list of C strings, built one at a time.
  type :: c_strings
    character(kind=c_char), allocatable :: letters(:)
    integer, allocatable :: starts(:)
  end type

  abstract interface
    integer(c_int) function integer_of_solver(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int) function get_reals(solver, values, count) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: count
    end function
  end interface

  procedure(integer_of_solver), bind(c, name="selvage_finish") :: c_finish
  procedure(integer_of_solver), bind(c, name="selvage_start_exchange") :: c_start_exchange
  procedure(integer_of_solver), bind(c, name="selvage_update_interior") :: c_update_interior
  procedure(integer_of_solver), bind(c, name="selvage_finish_exchange") :: c_finish_exchange
  procedure(integer_of_solver), bind(c, name="selvage_update_border") :: c_update_border
  procedure(integer_of_solver), bind(c, name="selvage_end_step") :: c_end_step
  procedure(integer_of_solver), bind(c, name="selvage_stages") :: c_stages
  procedure(integer_of_solver), bind(c, name="selvage_dimension") :: c_dimension
  procedure(integer_of_solver), bind(c, name="selvage_variables") :: c_variables
  procedure(integer_of_solver), bind(c, name="selvage_nodes_per_cell") :: c_nodes_per_cell
  procedure(integer_of_solver), bind(c, name="selvage_cells") :: c_cells
  procedure(get_reals), bind(c, name="selvage_get_solution") :: c_get_solution
  procedure(get_reals), bind(c, name="selvage_get_coordinates") :: c_get_coordinates
  procedure(get_reals), bind(c, name="selvage_get_totals") :: c_get_totals

  interface
    type(c_ptr) function c_last_error() bind(c, name="selvage_last_error")
      import
    end function

    integer(c_int) function c_main(argc, argv, time_loop, context) bind(c, name="selvage_main")
      import
      integer(c_int), value :: argc
      type(c_ptr), intent(in) :: argv(*)
      type(c_funptr), value :: time_loop
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_create(comm, case_file, setting_count, settings, flags, summary, &
                                     solver) bind(c, name="selvage_create_fortran")
      import
      integer(c_int), value :: comm, setting_count, flags
      character(kind=c_char), intent(in) :: case_file(*), summary(*)
      type(c_ptr), intent(in) :: settings(*)
      type(c_ptr), intent(out) :: solver
    end function

    subroutine c_free(solver) bind(c, name="selvage_free")
      import
      type(c_ptr), intent(inout) :: solver
    end subroutine

    integer(c_int) function c_begin_step(solver, begun) bind(c, name="selvage_begin_step")
      import
      type(c_ptr), value :: solver
      integer(c_int), intent(out) :: begun
    end function

    integer(c_int) function c_set_source(solver, routine, context) &
      bind(c, name="selvage_set_source")
      import
      type(c_ptr), value :: solver, context
      type(c_funptr), value :: routine
    end function

    integer(c_int64_t) function c_step(solver) bind(c, name="selvage_step")
      import
      type(c_ptr), value :: solver
    end function

    real(c_double) function c_time(solver) bind(c, name="selvage_time")
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int) function c_set_solution(solver, values, count) &
      bind(c, name="selvage_set_solution")
      import
      type(c_ptr), value :: solver
      real(c_double), intent(in) :: values(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_get_cell_numbers(solver, numbers, count) &
      bind(c, name="selvage_get_cell_numbers")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), intent(inout) :: numbers(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_get_force(solver, group, pressure, viscous, count) &
      bind(c, name="selvage_get_force")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: group(*)
      real(c_double), intent(inout) :: pressure(*), viscous(*)
      integer(c_int64_t), value :: count
    end function

    integer(c_int) function c_get_probe(solver, point, coordinates, values, count) &
      bind(c, name="selvage_get_probe")
      import
      type(c_ptr), value :: solver
      real(c_double), intent(in) :: point(*)
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: coordinates, count
    end function

    integer(c_int) function c_get_checksum(solver, digits) bind(c, name="selvage_get_checksum")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(inout) :: digits(17)
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  type(c_strings) function no_strings()
    allocate (no_strings%letters(0), no_strings%starts(0))
  end function

  subroutine append(list, text)
    type(c_strings), intent(inout) :: list
    character(*), intent(in) :: text
    integer :: i

    list%starts = [list%starts, size(list%letters) + 1]
    list%letters = [list%letters, (text(i:i), i=1, len(text)), c_null_char]
  end subroutine

  !> Valid while the list, which must be a target, is unchanged.
  function addresses(list)
    type(c_strings), intent(in), target :: list
    type(c_ptr) :: addresses(size(list%starts))
    integer :: i

    do i = 1, size(addresses)
      addresses(i) = c_loc(list%letters(list%starts(i)))
    end do
  end function

  function last_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

end module
