// Each step costs more than the one before, as in a triangular nest.
//   growing_cost STEPS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int step = 0; step < steps; step++) work(cells / 5 + cells * 8 / 5 * step / steps);
  printf("%g\n", carried);
}
