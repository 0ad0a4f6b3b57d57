// The smallest job: each rank adds 3 doubles, five times. Rank 0 prints its own name and the sum.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double ones[3] = {1, 1, 1}, sums[3];
  for (int i = 0; i < 5; ++i) MPI_Allreduce(ones, sums, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%s %g\n", argv[0], sums[0]);
  return MPI_Finalize();
}
