// Prints whether it finds MPI: by a weak reference in code, by one in data, and by dlsym.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) int MPI_Init(int*, char***);
__attribute__((weak)) int PMPI_Finalize(void);
int (*volatile finalize)(void) = PMPI_Finalize;

int main(void) {
  printf("%d %d %d\n", MPI_Init != NULL, finalize != NULL, dlsym(RTLD_DEFAULT, "MPI_Barrier") != NULL);
  return 0;
}
