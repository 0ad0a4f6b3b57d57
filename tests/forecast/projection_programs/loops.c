// Main loops of each kind. They sleep until set moments, so their times are known on any machine, however busy.
//   loops KIND
#include <stdio.h>
#include <string.h>
#include <time.h>

static struct timespec due;
int epochs;
int batches;

__attribute__((noinline)) void spend(double seconds) {
  const long long nanoseconds = due.tv_nsec + (long long)(seconds * 1e9);
  due.tv_sec += nanoseconds / 1000000000;
  due.tv_nsec = nanoseconds % 1000000000;
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

// 1 s of set-up, then 60 s.
__attribute__((noinline)) void count_down(int steps) {
  for (int attempt = 0; attempt < 50; attempt++) {
    spend(0.01);
    if (due.tv_sec > 0) break;
  }
  for (int cell = 0; cell < 99; cell++) spend(0.01);
  for (int left = steps; left > 0; left -= 2) spend(0.05);  // count_down's main loop
}

// 60 s.
__attribute__((noinline)) void train(void) {
  for (int epoch = 1; epoch <= epochs; epoch++) {  // train's main loop
    for (int batch = 0; batch < batches; batch++) spend(0.05);
  }
}

// It meets its tolerance after 1,200 iterations, in 60 s.
__attribute__((noinline)) void converge(int most) {
  double residual = 1;
  for (int iteration = 0; iteration < most && residual > 1e-9; iteration++) {  // converge's main loop
    spend(0.05);
    residual *= 0.982878;
  }
}

__attribute__((noinline)) int is_done(void) { return due.tv_sec < 0; }

__attribute__((noinline)) void flagged(int steps) {
  for (int step = 0; step < steps; step++) {
    spend(0.05);
    if (is_done()) break;
  }
}

__attribute__((noinline)) void serve(void) {
  for (;;) {  // serve's main loop
    for (int request = 0; request < batches / 30; request++) spend(0.01);
  }
}

int main(int argc, char** argv) {
  clock_gettime(CLOCK_MONOTONIC, &due);
  epochs = 2 * argc;
  batches = 150 * argc;
  if (strcmp(argv[1], "count_down") == 0) count_down(1200 * argc);
  if (strcmp(argv[1], "train") == 0) train();
  if (strcmp(argv[1], "converge") == 0) converge(50000 * argc);
  if (strcmp(argv[1], "flagged") == 0) flagged(600 * argc);
  if (strcmp(argv[1], "serve") == 0) serve();
  if (strcmp(argv[1], "brief") == 0) spend(0.3);
  puts("done");
}
