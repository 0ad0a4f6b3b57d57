// The costly items come first, as a graph's vertices do when they are sorted by degree.
//   skewed_cost STEPS CELLS
#include <math.h>

#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int item = 0; item < steps; item++) work(cells * 0.3 * pow((item + 1.0) / steps, -0.75));
  printf("%g\n", carried);
}
