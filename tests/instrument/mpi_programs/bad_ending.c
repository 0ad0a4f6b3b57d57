// Rank 1 keeps rank 0 waiting for 0.3 s, and rank 0 notes in `waited` how long it really was. It then escapes
// from one failed call by longjmp, and aborts the job from the error handler of another.
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

static jmp_buf escape;
static int errors;

static void on_error(MPI_Comm* communicator, int* code, ...) {
  if (++errors == 1) longjmp(escape, 1);
  MPI_Abort(*communicator, 7);
}

int main(int argc, char** argv) {
  int rank, value = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) {
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(300000);
    MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    pause();
  }
  MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  const double seconds = MPI_Wtime() - start;
  FILE* waited = fopen("waited", "w");
  fprintf(waited, "%f\n", seconds);
  fclose(waited);

  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(on_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  setjmp(escape);
  return MPI_Ssend(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
}
