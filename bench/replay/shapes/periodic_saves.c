// Every 250 steps comes a save that costs as much as 150 of them.
//   periodic_saves STEPS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int step = 1; step <= steps; step++) {
    work(cells);
    if (step % 250 == 0) work(150 * cells);
  }
  printf("%g\n", carried);
}
