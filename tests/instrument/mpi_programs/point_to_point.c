// Two ranks make each kind of send, receive and completion, and then some erroneous calls.
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
static int out[100], in[8][100], peer;

// Each rank sends 1, 2, ... 8 ints.
static void each_send(void) {
  MPI_Request requests[12];
  for (int i = 0; i < 8; ++i) MPI_Irecv(in[i], 10, MPI_INT, peer, i, WORLD, &requests[i]);
  MPI_Barrier(WORLD);
  MPI_Send(out, 1, MPI_INT, peer, 0, WORLD);
  MPI_Bsend(out, 2, MPI_INT, peer, 1, WORLD);
  MPI_Ssend(out, 3, MPI_INT, peer, 2, WORLD);
  MPI_Rsend(out, 4, MPI_INT, peer, 3, WORLD);
  MPI_Isend(out, 5, MPI_INT, peer, 4, WORLD, &requests[8]);
  MPI_Ibsend(out, 6, MPI_INT, peer, 5, WORLD, &requests[9]);
  MPI_Issend(out, 7, MPI_INT, peer, 6, WORLD, &requests[10]);
  MPI_Irsend(out, 8, MPI_INT, peer, 7, WORLD, &requests[11]);
  MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
  int flag;
  MPI_Test(requests, &flag, MPI_STATUS_IGNORE);
  MPI_Testall(12, requests, &flag, MPI_STATUSES_IGNORE);
}

// The type's size is 6 ints and its extent 12.
static void derived_and_matched(void) {
  MPI_Datatype strided;
  MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Sendrecv(out, 2, strided, peer, 0, in, 50, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Type_free(&strided);
  MPI_Message message;
  MPI_Bsend(out, 2, MPI_INT, peer, 1, WORLD);
  MPI_Mprobe(peer, 1, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void persistent(void) {
  MPI_Request requests[2];
  MPI_Recv_init(in, 5, MPI_INT, peer, 0, WORLD, &requests[0]);
  MPI_Send_init(out, 3, MPI_INT, peer, 0, WORLD, &requests[1]);
  for (int i = 0; i < 3; ++i) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);

  // Too large to leave at once, so each start finds the one before still under way.
  static char large[100000];
  MPI_Bsend_init(large, sizeof large, MPI_CHAR, peer, 0, WORLD, requests);
  for (int i = 0; i < 3; ++i) {
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(requests);
  for (int i = 0; i < 3; ++i) MPI_Recv(large, sizeof large, MPI_CHAR, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

static void* exchange_with_nobody(void* unused) {
  int value = 0;
  for (int i = 0; i < 50000; ++i) {
    MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  }
  return unused;
}

// Returns how many calls failed. MPI_COMM_WORLD's errors stay fatal.
static int erroneous(void) {
  MPI_Comm lenient;
  MPI_Comm_dup(WORLD, &lenient);
  MPI_Comm_set_errhandler(lenient, MPI_ERRORS_RETURN);
  int failed = MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, lenient) != MPI_SUCCESS;
  failed += MPI_Send(out, -1, MPI_INT, peer, 0, lenient) != MPI_SUCCESS;
  failed += MPI_Send(out, 1, MPI_INT, 99, 0, lenient) != MPI_SUCCESS;
  return failed;
}

int main(int argc, char** argv) {
  static char buffered[1000000];
  int level, rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  MPI_Buffer_attach(buffered, sizeof buffered);
  each_send();
  derived_and_matched();
  persistent();

  pthread_t thread;
  pthread_create(&thread, NULL, exchange_with_nobody, NULL);
  exchange_with_nobody(NULL);
  pthread_join(thread, NULL);

  errno = EDOM;
  MPI_Probe(MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  const int kept = errno == EDOM;
  const int failed = erroneous();
  if (rank == 0) printf("errno kept %d, failed %d\n", kept, failed);
  return MPI_Finalize();
}
