! As allreduce.c, in place, through the binding that MODULE names, or else mpif.h.
program allreduce
#ifdef MODULE
  use MODULE
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  double precision :: sums(3)
  integer :: i, error

  call MPI_Init(error)
  sums = 1
  do i = 1, 5
    call MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
