// Three threads each touch 2,000 fresh pages and compute for 0.1 s: the main one, one that was started before
// MPI_Init and one that is started after it.
#include <mpi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t initialised;

static double thread_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void* work(void* unused) {
  pthread_barrier_wait(&initialised);
  const double start = thread_seconds();
  const size_t size = 2000 * (size_t)getpagesize();
  char* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, size, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < size; i += getpagesize()) pages[i] = 1;
  while (thread_seconds() < start + 0.1) continue;
  return unused;
}

int main(int argc, char** argv) {
  pthread_t early, late;
  pthread_barrier_init(&initialised, NULL, 3);
  pthread_create(&early, NULL, work, NULL);
  MPI_Init(&argc, &argv);
  pthread_create(&late, NULL, work, NULL);
  work(NULL);
  pthread_join(early, NULL);
  pthread_join(late, NULL);
  return MPI_Finalize();
}
