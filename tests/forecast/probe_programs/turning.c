// A job of timed waits whose time turns up. Each step takes WORK / ranks + TALK * ranks milliseconds.
//   turning STEPS WORK TALK [RANKS]      without MPI, the ranks are RANKS or else SLURM_NTASKS
#include <stdlib.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

int main(int argc, char** argv) {
#ifdef WITH_MPI
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#else
  const int ranks = atoi(argc > 4 ? argv[4] : getenv("SLURM_NTASKS"));
#endif
  const int steps = atoi(argv[1]);
  const int pause = 1000 * (atof(argv[2]) / ranks + atof(argv[3]) * ranks);
  for (int step = 0; step < steps; step++) usleep(pause);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
