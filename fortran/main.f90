!> The time loop of selvage-fortran. Copy this file to start a front end of your own.
module front_end
  use selvage, only: selvage_solver
  implicit none
  private
  public :: time_loop

contains

  subroutine time_loop(solver)
    type(selvage_solver), intent(inout) :: solver
    integer :: stage

    do while (solver%begin_step())
      do stage = 1, solver%stages()
        call solver%start_exchange()
        call solver%update_interior()  ! while the messages are in flight
        call solver%finish_exchange()
        call solver%update_border()
      end do
      call solver%end_step()
      ! Here, between steps, get_solution and set_solution read and change the state.
    end do
  end subroutine

end module

program selvage_fortran
  use front_end, only: time_loop
  use selvage, only: selvage_main
  use selvage_halo_examples, only: register_example_exchanges
  implicit none
  integer :: exit_code

  call register_example_exchanges()  ! or halo_register, for an exchange of your own
  exit_code = selvage_main(time_loop)
  stop exit_code, quiet=.true.
end program
