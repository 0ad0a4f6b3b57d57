// Steady, but for a stretch of steps near the start that cost five times as much.
//   burst STEPS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int step = 0; step < steps; step++) work(step > steps / 25 && step < steps / 12 ? 5 * cells : cells);
  printf("%g\n", carried);
}
