// Steps for three seconds. Then one rank holds up the rest until the file `end` exists, and all step until
// `exit` does:
//   stalls sleep|save RANK
// With `handles`, it steps until SIGUSR1, and says how many it got.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Open MPI calls this as it waits, which then takes no core from other tests.
int sched_yield(void) { return usleep(3000); }

static volatile sig_atomic_t signals;
static void count(int signal) { signals += signal != 0; }

static int exists(const char* name) { return access(name, F_OK) == 0; }

static int step(int is_last) {
  usleep(20000);
  MPI_Allreduce(MPI_IN_PLACE, &is_last, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return !is_last;
}

static void hold_up(int saves) {
  static char block[1 << 18];
  FILE* sink = fopen("/dev/null", "w");
  for (; !exists("end"); usleep(20000)) {
    if (saves) fwrite(block, 1, sizeof block, sink);
  }
}

int main(int argc, char** argv) {
  const int handles = strcmp(argv[1], "handles") == 0;
  if (handles) signal(SIGUSR1, count);
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (handles) {
    while (step(signals > 0)) continue;
    for (int i = 0; i < 25; i++) step(0);
    printf("rank %d saved after %d\n", rank, signals);
  } else {
    for (int i = 0; i < 150; i++) step(0);
    if (rank == atoi(argv[2])) hold_up(strcmp(argv[1], "save") == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    while (step(exists("exit"))) continue;
  }
  MPI_Finalize();
}
