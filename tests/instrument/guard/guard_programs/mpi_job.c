// Two ranks that open the same files at once, and read what the other one wrote.
#include <assert.h>
#include <mpi.h>
#include <stdio.h>

int main(int count, char** arguments) {
  int rank;
  MPI_File file;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

  char letter = (char)('A' + rank);
  MPI_File_open(MPI_COMM_WORLD, "checkpoint", MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Barrier(MPI_COMM_WORLD);
  assert(fread(&letter, 1, 1, fopen("checkpoint", "r")) == 1 && letter == 'A');

  if (rank == 1) MPI_File_delete("results", MPI_INFO_NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_open(MPI_COMM_WORLD, "results", MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL, MPI_INFO_NULL,
                &file);
  MPI_File_write_ordered(file, rank == 0 ? "0" : "1", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  return MPI_Finalize();
}
