module loop
  use selvage
  implicit none
contains
  subroutine time_loop(solver)
    type(selvage_solver), intent(inout) :: solver
    do while (solver%begin_step())
      call solver%take_step()
    end do
  end subroutine
end module

program solve
  use loop
  implicit none
  stop selvage_main(time_loop), quiet=.true.
end program
