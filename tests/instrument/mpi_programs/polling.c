#include <mpi.h>

int main(void) {
  MPI_Init(0, 0);
  MPI_Request request = MPI_REQUEST_NULL;
  int all_done = 1;
  for (int i = 0; i < 100000; i++) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    all_done &= done;
  }
  MPI_Finalize();
  return !all_done;
}
