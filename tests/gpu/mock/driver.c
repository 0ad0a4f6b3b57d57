// Stands for libcuda.so.1. Like it, it loads the injection during the first cuInit.
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>

void (*mock_listener)(const MockWork* work);

int cuInit(unsigned flags) {
  static int started;
  const char* path = getenv("CUDA_INJECTION64_PATH");
  void* injection = path && !started++ ? dlopen(path, RTLD_NOW) : NULL;
  int (*initialise)(void) = injection ? (int (*)(void))dlsym(injection, "InitializeInjection") : NULL;
  return flags != 0 || (initialise && initialise() != 1);
}

void mock_submit(const MockWork* work) {
  if (mock_listener) mock_listener(work);
}
