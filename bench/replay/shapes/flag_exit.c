// A call's result ends the loop after three fifths of the steps that it allows.
//   flag_exit STEPS CELLS
#include "work.h"

__attribute__((noinline)) static int advance(long cells, int step, int steps) {
  work(cells);
  return step * 5 >= steps * 3;
}

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int step = 0; step < steps; step++) {
    if (advance(cells, step, steps)) break;
  }
  printf("%g\n", carried);
}
