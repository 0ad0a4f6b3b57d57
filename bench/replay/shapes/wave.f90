! The wave equation on a strip for each rank, for gfortran and MPI: wave SIDE STEPS
program wave
  use mpi
  implicit none
  integer :: side, steps, step, rank, ranks, failure, i, j
  double precision, allocatable :: height(:, :), speed(:, :)
  double precision :: own, energy
  character(32) :: word

  call MPI_Init(failure)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, failure)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, failure)
  call get_command_argument(1, word)
  read (word, *) side
  call get_command_argument(2, word)
  read (word, *) steps
  allocate (height(0:side + 1, 0:side + 1), speed(side, side))
  call random_number(height)
  speed = 0

  do step = 1, steps
    call pass(side, 0, 1)
    call pass(1, side + 1, -1)
    own = 0
    do j = 1, side
      do i = 1, side
        speed(i, j) = speed(i, j) + 0.1d0 * (height(i - 1, j) + height(i + 1, j) + height(i, j - 1) &
                                             + height(i, j + 1) - 4 * height(i, j))
        own = own + speed(i, j)**2
      end do
    end do
    height(1:side, 1:side) = height(1:side, 1:side) + speed
    call MPI_Allreduce(own, energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, failure)
    if (rank == 0 .and. mod(step, 20) == 0) print '(a, i8, a, es12.4)', 'step', step, ' energy', energy
  end do
  call MPI_Finalize(failure)

contains

  subroutine pass(sent, received, direction)
    integer, intent(in) :: sent, received, direction
    call MPI_Sendrecv(height(:, sent), side + 2, MPI_DOUBLE_PRECISION, modulo(rank + direction, ranks), 0, &
                      height(:, received), side + 2, MPI_DOUBLE_PRECISION, modulo(rank - direction, ranks), 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, failure)
  end subroutine
end program
