// Each step runs a solver whose iterations vary.
//   inner_solver STEPS CELLS
#include "work.h"

__attribute__((noinline)) static void solve(long cells) {
  const double fall = 0.3 + 0.5 * drand48();
  for (double residual = 1; residual > 1e-6; residual *= fall) work(cells / 28);
}

int main(int argc, char** argv) {
  const int steps = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  for (int step = 0; step < steps; step++) solve(cells);
  printf("%g\n", carried);
}
