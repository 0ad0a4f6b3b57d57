// A library that stands in for MPI on one process, with handles of its own, as LAMMPS and MUMPS have.
#include "mpi.h"

#include <string.h>

int MPI_Init(int* argc, char*** argv) { return 0; }
int MPI_Finalize(void) { return 0; }

int MPI_Comm_rank(int communicator, int* rank) {
  *rank = 0;
  return 0;
}

int MPI_Allreduce(const void* from, void* to, int count, int type_size, int operation, int communicator) {
  memcpy(to, from, (size_t)count * type_size);
  return 0;
}
