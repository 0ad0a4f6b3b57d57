// Stands for libcuda.so.1. Like it, it loads the injection during the first cuInit.
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void (*mock_listener)(const MockWork* work);

int cuInit(unsigned flags) {
  static int started;
  const char* path = getenv("CUDA_INJECTION64_PATH");
  void* injection = path && !started++ ? dlopen(path, RTLD_NOW) : NULL;
  int (*initialise)(void) = injection ? (int (*)(void))dlsym(injection, "InitializeInjection") : NULL;
  return flags != 0 || (initialise && initialise() != 1);
}

int cuDeviceGetUuid(unsigned char* uuid, int device) {
  memset(uuid, 0xa0 + device, 16);
  return 0;
}

uint64_t mock_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void mock_submit(const MockWork* work) {
  if (mock_listener) mock_listener(work);
}
