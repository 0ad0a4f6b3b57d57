// A user's own tool on MPI's profiling interface.
#include <mpi.h>
#include <stdio.h>

static int calls;

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks) {
  ++calls;
  return PMPI_Allreduce(from, to, count, type, operation, ranks);
}

int MPI_Finalize(void) {
  printf("the tool saw %d\n", calls);
  return PMPI_Finalize();
}
