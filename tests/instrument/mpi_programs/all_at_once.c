// Gives the runtime all that it must share between threads at once: counts, ticks, places, MPI calls, CUPTI's
// buffers, a library that comes and goes, threads that end, and forks.
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gpu/mock/driver.h"

enum { rounds = 6, threads = 4 };
static void (*submit)(const MockWork*);

static void* work(void* name) {
  int found = 0;
  MPI_Request request;
  MPI_Send_init(&found, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
  for (int i = 0; i < 50; i++) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (submit) submit(&(MockWork){mock_launch, name, {1, 1, 1}, {1, 1, 1}, .start_ns = 1 + i, .end_ns = 9 + i});
    usleep(500);
  }
  MPI_Request_free(&request);
  return NULL;
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  void* driver = dlopen(argv[1], RTLD_NOW);
  if (driver && ((int (*)(unsigned))dlsym(driver, "cuInit"))(0) == 0)
    submit = (void (*)(const MockWork*))dlsym(driver, "mock_submit");
  for (int round = 0; round < rounds; round++) {
    pthread_t team[threads];
    for (int i = 0; i < threads; i++) pthread_create(&team[i], NULL, work, i % 2 ? "odd" : "even");
    void* library = dlopen("./library.so", RTLD_NOW);
    ((void (*)(int))dlsym(library, "wait_for"))(10);
    dlclose(library);
    if (fork() == 0) {
      for (int i = 0; i < argc; i++) usleep(100);
      exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) return 1;
    for (int i = 0; i < threads; i++) pthread_join(team[i], NULL);
  }
  MPI_Finalize();
}
