! Each kind of do loop, with counts that follow from the number that it reads.
program loops
  implicit none
  integer :: n, i, j, k
  real(8) :: scale, u(1000), grid(100, 100)
  character(32) :: text

  call get_command_argument(1, text)
  read (text, *) n, Scale
  u = scale
  steps: DO i = 1, n  ! a comment
    do j = n, 1, -2
      u(j) = sqrt(u(j) + u(j + 1))
    end do
  end do steps
  k = 0
  do while (k < n)
    k = k + 3
    u(1) = sqrt(u(1) + k)
  end do
  do
    u(2) = sqrt(u(2) + k)
    k = k - 1
    if (k <= 0) exit
  end do
  do 10 i = 1, 2 * n
    if (i > n + 4) exit
    u(3) = sqrt(u(3) + i)
10 continue
  grid = 0
  do concurrent (i = 1:n, j = 1:n)
    grid(i, j) = sqrt(u(i) + j)
  end do
  do i = 1, sum(int(0 * u(1:n)) + 3)
    u(4) = sqrt(u(4) + i)
  end do
  !$omp parallel do
  do i = 1, 7 * n
    u(i) = sqrt(u(i))
  end do
  print '(f0.4)', sum(u) + sum(grid)
end program
