// An MPI program that is not instrumented, and keeps to a timetable.
//   steps STEPS MILLISECONDS
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double start = MPI_Wtime();
  for (int step = 1; step <= atoi(argv[1]); step++) {
    const double early = start + step * atof(argv[2]) / 1000 - MPI_Wtime();
    if (early > 0) usleep((useconds_t)(early * 1e6));
    MPI_Barrier(MPI_COMM_WORLD);
    if (step % 5 == 0) printf("step %d\n", step);
  }
  MPI_Finalize();
}
