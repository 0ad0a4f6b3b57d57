// A made solver whose steps are timed waits, so that a busy machine hardly changes its time.
//   waiting_solver CELLS TILE METHOD SAVE_EVERY
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Each wait makes up for what the earlier ones overslept.
static void wait_for(double seconds) {
  static double overslept = 0;
  const double start = now();
  usleep((useconds_t)(1e6 * fmax(seconds - overslept, 0)));
  overslept += now() - start - seconds;
}

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const double size = atof(argv[1]) / 100;
  const int is_implicit = strcmp(argv[3], "implicit") == 0;
  const int save_every = atoi(argv[4]);
  // The best tile grows with the mesh, and the implicit method takes fewer and dearer steps.
  const double misfit = log(atof(argv[2]) / (8 * size * size));
  const double step_seconds = 0.03 * sqrt(size) * (1 + misfit * misfit / 8) * (is_implicit ? 2 : 1);
  const int steps = (int)(is_implicit ? 1100 * pow(size, 0.2) : 1800 * pow(size, 0.6));

  wait_for(0.2);
  for (int step = 1; step <= steps; step++) {
    wait_for(step_seconds);
    if (step % save_every == 0) wait_for(0.05 * size);
  }
  puts("done");
}
