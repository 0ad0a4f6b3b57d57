// Does on the mock driver what known_work.cu does on a GPU: job [STEPS [reset|exit|fork|kernels|devices|profiler|lost]]
#include <cupti_activity.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"

static void (*submit)(const MockWork*);
static uint64_t now_ns = 1000;

static void launch(const char* kernel, int x, int y, int threads, uint64_t ns) {
  submit(&(MockWork){
      mock_launch, kernel, {x, y, 1}, {threads, 1, 1}, .start_ns = now_ns, .end_ns = now_ns + ns});
  now_ns += ns;
}

static void copy(int kind, uint64_t bytes) {
  submit(
      &(MockWork){mock_copy, .copy_kind = kind, .bytes = bytes, .start_ns = now_ns, .end_ns = now_ns + 1000});
  now_ns += 5000;
}

static int call(void* library, const char* name) { return library && ((int (*)(void))dlsym(library, name))(); }

int main(int argc, char** argv) {
  const int steps = argc > 1 ? atoi(argv[1]) : 100;
  const char* ending = argc > 2 ? argv[2] : "reset";
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver || ((int (*)(unsigned))dlsym(driver, "cuInit"))(0) != 0) return puts("no driver"), 3;
  submit = (void (*)(const MockWork*))dlsym(driver, "mock_submit");

  copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 4096);
  copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, 2048);
  for (int step = 0; step < steps; step++) {
    launch("_ZN5known5scaleIfEEvPT_", 4, 2, 64, 10000);
    if (step % 10 == 0) copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 1024);
    usleep(2000);
  }
  for (int i = 0; i < 7; i++, now_ns += 10000)
    submit(&(MockWork){mock_graph, "_ZN5known8in_graphEPf", .start_ns = now_ns, .end_ns = now_ns + 10000});
  launch("_ZN5known4spinEm", 1, 1, 1, 20000000);
  now_ns -= 20000000;  // on another stream
  launch("_ZN5known4spinEm", 1, 1, 1, 20000000);

  if (strcmp(ending, "fork") == 0) {
    if (fork() == 0) exit(0);
    wait(NULL);
  } else if (strcmp(ending, "kernels") == 0) {
    copy(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, 512);
    static char names[1500][16];
    for (int i = 0; i < 1500; i++) {
      sprintf(names[i], "k%d", i);
      launch(names[i], 1, 1, 1, 0);
    }
  } else if (strcmp(ending, "devices") == 0) {
    submit(&(MockWork){mock_launch, "other", .start_ns = now_ns, .end_ns = now_ns + 3000000, .device = 1});
    launch("_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LLv", 1, 1, 1, 50000000);
    submit(&(MockWork){mock_wait});
    sleep(1);
  } else if (strcmp(ending, "profiler") == 0) {
    void* profiler = dlopen("libmock_profiler.so", RTLD_NOW | RTLD_LOCAL);
    if (!call(profiler, "profiler_subscribe") || !call(profiler, "profiler_start")) return 4;
    launch("profiled", 1, 1, 1, 1000);
    if (!call(profiler, "profiler_stop")) return 5;
  } else if (strcmp(ending, "lost") == 0) {
    submit(&(MockWork){mock_reset, .done_ns = UINT64_MAX});
  } else if (strcmp(ending, "reset") == 0) {
    submit(&(MockWork){mock_wait});
    submit(&(MockWork){mock_reset});
  }
  puts("done");
}
