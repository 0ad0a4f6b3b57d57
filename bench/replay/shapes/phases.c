// Three loops, one after another, with a fifth, a half and the rest of the work.
//   phases STEPS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int row = 0; row < steps; row++) work(cells / 5);
  for (int step = 0; step < steps / 2; step++) work(cells);
  for (int block = 0; block < steps * 3; block++) work(cells / 10);
  printf("%g\n", carried);
}
