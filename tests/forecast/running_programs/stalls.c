// Steps until the file `go` exists, then stalls until `end` does, then steps until `exit` does:
//   stalls sleep|poll|stop|deadlock|save CULPRIT
// With `handles` alone, it steps until SIGUSR1 or SIGTERM and saves; with `deaf` it has no handler.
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

static void stall(const char* how) {
  static char block[1 << 16];
  FILE* sink = fopen("/dev/null", "w");
  if (strcmp(how, "stop") == 0) raise(SIGSTOP);
  if (strcmp(how, "deadlock") == 0) MPI_Recv(block, 1, MPI_CHAR, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  while (!exists("end")) {
    if (strcmp(how, "save") == 0) fwrite(block, 1, sizeof block, sink);
    usleep(20000);
  }
}

int main(int argc, char** argv) {
  int rank = 0;
  int asked = 0;
  if (strcmp(argv[1], "handles") == 0) signal(SIGUSR1, count), signal(SIGTERM, count);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int culprit = argc > 2 ? atoi(argv[2]) : -1;
  for (int step = 0; !asked; step++) {
    usleep(20000);
    // It shows progress for three seconds at least.
    asked = signals > 0 || (step > 150 && exists("go"));
    MPI_Allreduce(MPI_IN_PLACE, &asked, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  if (rank == culprit) stall(argv[1]);
  if (strcmp(argv[1], "poll") == 0) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; usleep(2000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int ends = culprit < 0; !ends; usleep(20000)) {
    ends = exists("exit");
    MPI_Allreduce(MPI_IN_PLACE, &ends, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  if (culprit < 0) usleep(500000), printf("rank %d saved after %d\n", rank, signals);
  MPI_Finalize();
}
