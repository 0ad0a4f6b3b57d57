// A simulated time whose step grows until it meets a cap.
//   growing_step END CELLS
#include "work.h"

int main(int argc, char** argv) {
  const double end = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  double step = 0.1;
  for (double time = 0; time < end; time += step) {
    work(cells);
    if (step < 2) step *= 1.004;
  }
  printf("%g\n", carried);
}
