// Under pretend_counters.c, its event set loses the hardware: it "stops" in silence, as an inherited one
// does, or its leader "ends" like a file.
#include <linux/perf_event.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static void work(void) {
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;) continue;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  work();
  int leader = -1;
  if (fscanf(fopen("leader", "r"), "%d", &leader) != 1) return 1;
  if (strcmp(argv[1], "stops") == 0) ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
  if (strcmp(argv[1], "ends") == 0) {
    char mark[32];
    snprintf(mark, sizeof mark, "lost.%d.%d", getpid(), leader);
    return fopen(mark, "w") == NULL;
  }
  work();
  return MPI_Finalize();
}
