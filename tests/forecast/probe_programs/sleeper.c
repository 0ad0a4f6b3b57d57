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
  const int steps = atoi(argv[1]);
  const int pause = atoi(argv[2]) * 1000;
  if (argc > 3 && system(argv[3]) != 0) return 3;
  puts("working");
#ifdef NO_LOOP
  usleep(steps * pause);
#else
  for (int step = 0; step < steps; step++) usleep(pause);
#endif
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
