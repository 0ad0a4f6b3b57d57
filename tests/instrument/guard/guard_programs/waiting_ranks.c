// Ranks that talk, wait for the file `cut`, and talk again.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char** words) {
  int one = 1, ranks = 0;
  MPI_Init(&count, &words);
  MPI_Barrier(MPI_COMM_WORLD);
  puts("ready");
  fflush(stdout);
  while (access("cut", F_OK) != 0) usleep(20000);
  MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d ranks still talk\n", ranks);
  return MPI_Finalize();
}
