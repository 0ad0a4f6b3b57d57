// Loads the PAPI named by its argument once MPI has started, and counts its own page faults.
#include <dlfcn.h>
#include <mpi.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#define CALL(function, ...) ((__typeof__(&function))dlsym(library, #function))(__VA_ARGS__)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  void* library = dlopen(argv[1], RTLD_NOW);
  const int fresh = !((int (*)(void))dlsym(library, "PAPI_is_initialized"))();
  int set = PAPI_NULL;
  long long faults;
  CALL(PAPI_library_init, PAPI_VER_CURRENT);
  CALL(PAPI_create_eventset, &set);
  CALL(PAPI_add_named_event, set, "perf::PAGE-FAULTS");
  const int started = CALL(PAPI_start, set);
  printf("fresh %d, start %d, stop %d, variable %d\n", fresh, started, CALL(PAPI_stop, set, &faults),
         getenv("PAPI_DISABLE_COMPONENTS") != NULL);
  return MPI_Finalize();
}
