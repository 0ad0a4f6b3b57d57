// Takes STEPS times MILLISECONDS by sleeping, so its time is known on any machine, however busy.
//   sleeper STEPS MILLISECONDS [SHELL LINE to run first]
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(int argc, char** argv) {
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  int steps = 40;
  const int pause = atoi(argv[2]) * 1000;
  if (argc > 3 && system(argv[3]) != 0) return 3;
  steps = atoi(argv[1]);
  const int rounds = getenv("ROUNDS") ? atoi(getenv("ROUNDS")) : 1;
  puts("working");
#if defined NO_LOOP
  for (int half = 0; half < 2 * rounds; half++) usleep(steps * pause / 2);
#elif defined DECAY
  for (double residual = 1; residual > 1e-3; residual *= 1 - 6.9 / steps) usleep(pause);
#else
  for (int round = 0; round < rounds; round++) {
    for (int step = 0; step < steps; step++) usleep(pause);
  }
#endif
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
