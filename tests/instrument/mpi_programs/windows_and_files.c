// Two ranks reach into each other's window, and share a file.
#include <mpi.h>
#include <stddef.h>

static int out[100], in[100], rank;

static void windows(void) {
  const int peer = 1 - rank;
  int* memory;
  MPI_Win window;
  MPI_Win_allocate(400, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
  MPI_Get(in, 2, MPI_INT, peer, 10, 2, MPI_INT, window);
  MPI_Accumulate(out, 3, MPI_INT, peer, 20, 3, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

  MPI_Request request;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window);
  MPI_Fetch_and_op(out, in, MPI_INT, peer, 30, MPI_SUM, window);
  MPI_Compare_and_swap(out, out + 1, in + 1, MPI_INT, peer, 31, window);
  MPI_Rget_accumulate(NULL, 0, MPI_DATATYPE_NULL, in + 2, 5, MPI_INT, peer, 40, 5, MPI_INT, MPI_NO_OP, window,
                      &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock(peer, window);
  MPI_Win_free(&window);
}

static void files(void) {
  MPI_File file;
  MPI_Request request;
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 400 * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_all(file, out, 20, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_write_at(file, 20, out, 3, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_read_at_all_begin(file, 0, in, 7, MPI_INT);
  MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
  MPI_File_iread(file, in, 2, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  windows();
  files();
  return MPI_Finalize();
}
