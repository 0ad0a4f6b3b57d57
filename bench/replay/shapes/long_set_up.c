// A loop that fills memory takes two fifths of the time, and then the steps begin.
//   long_set_up STEPS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int block = 0; block < steps; block++) {
    carried += random_numbers(cells / 400)[0];
    work(cells * 2 / 5);
  }
  for (int step = 0; step < steps; step++) work(cells * 3 / 5);
  printf("%g\n", carried);
}
