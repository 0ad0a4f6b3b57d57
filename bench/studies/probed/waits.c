// A job of timed waits whose quickest steps are not its quickest whole. A higher order makes a step dearer,
// and the steps fewer. A thicker skin makes it dearer too, and the rebuild at every tenth step cheaper.
//   waits ORDER SKIN SCALE [truth]        with `truth` it only prints its seconds
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// It makes up for oversleeping, so that its times hold on a busy machine.
__attribute__((noinline)) static void spend(double seconds) {
  static double due;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const double start = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  due = (start - due < 0.02 ? due : start) + seconds;
  const struct timespec until = {(time_t)due, (long)((due - (double)(time_t)due) * 1e9)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

int main(int count, char** words) {
  if (count < 4) return 2;
  const int order = atoi(words[1]);
  const int skin = atoi(words[2]);
  const int steps = 10 * (int)(atof(words[3]) * 1200 / (order * order));
  const double step = 0.002 * (7 + order * order * order / 4.0) * (1 + 0.4 * skin);
  const double rebuild = 0.002 * (7 + order * order * order / 4.0) * 36 / skin;
  if (count > 4) return printf("%g\n", steps * (step + rebuild / 10)) < 0;
  for (int i = 0; i < steps; i++) {
    spend(step);
    if (i % 10 == 9) spend(rebuild);
  }
  return 0;
}
