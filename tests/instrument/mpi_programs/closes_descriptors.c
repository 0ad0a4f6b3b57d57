// Closes every descriptor that it did not open, and reuses the numbers for a file. Prints how much of that
// file someone else has read.
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  closefrom(3);
  const int file = open(argv[0], O_RDONLY);
  for (int number = file + 1; number < 50; ++number) dup2(file, number);
  MPI_Finalize();
  printf("%ld\n", (long)lseek(file, 0, SEEK_CUR));
  return 0;
}
