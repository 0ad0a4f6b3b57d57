! Takes STEPS times MILLISECONDS by sleeping.
program sleeper
  use iso_c_binding, only: c_int
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  integer :: steps, pause, step
  character(32) :: text

  call get_command_argument(1, text)
  read (text, *) steps
  call get_command_argument(2, text)
  read (text, *) pause
  do step = 1, steps
    call usleep(1000 * pause)
  end do
end program
