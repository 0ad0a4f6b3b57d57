// Loops that meet the guard in different ways. Each prints its own seconds, and exits with STATUS.
//   loops compute|pingpong|files|mixed|update ROUNDS STATUS
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { small_files = 1000, message_bytes = 4 << 20 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static volatile double sink;

__attribute__((noinline)) static void compute(long steps) {
  double x = sink + 0.5;
  for (long i = 0; i < steps; i++) x = 3.9 * x * (1 - x);
  sink = x / 4;
}

__attribute__((noinline)) static void read_file(long round) {
  char text[4096];
  sprintf(text, "data/%ld", round % small_files);
  const int file = open(text, O_RDONLY);
  if (read(file, text, sizeof text) <= 0 || close(file) != 0) exit(1);
}

#ifdef WITH_MPI
static void exchange(void) {
  static char message[message_bytes];
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int turn = 0; turn < 2; turn++) {
    if (turn == rank) MPI_Send(message, message_bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
    if (turn != rank) MPI_Recv(message, message_bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}
#endif

int main(int count, char** words) {
  const int reads = !strcmp(words[1], "files") || !strcmp(words[1], "mixed");
  const long steps = !strcmp(words[1], "files") || !strcmp(words[1], "pingpong") ? 0 : 20000;
  // As gfortran opens its input.
  if (!strcmp(words[1], "update") && open("large", O_RDWR) < 0) return 1;
#ifdef WITH_MPI
  MPI_Init(&count, &words);
  exchange();
#endif
  const double start = now();
  const long rounds = atol(words[2]);
  for (long round = 0; round < rounds; round++) {
    if (reads) read_file(round);
    if (steps) compute(steps);
#ifdef WITH_MPI
    exchange();
#endif
  }
  printf("loop %f\n", now() - start);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return atoi(words[3]);
}
