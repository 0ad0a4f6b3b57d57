// The first third of the steps were done before, and are passed over quickly.
//   resumed STEPS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int step = 0; step < steps; step++) work(step < steps / 3 ? cells / 50 : cells);
  printf("%g\n", carried);
}
