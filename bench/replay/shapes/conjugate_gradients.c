// Conjugate gradients for Poisson's equation with a random right side.
//   conjugate_gradients SIDE TOLERANCE
#include <math.h>

#include "work.h"

__attribute__((noinline)) static double solve(size_t n, double tolerance) {
  double* noise = random_numbers(n * n);
  double* x = calloc(4 * n * n, sizeof(double));
  double *r = x + n * n, *p = r + n * n, *q = p + n * n;
  double squares = 0;
  for (size_t i = 1; i + 1 < n; i++) {
    for (size_t at = i * n + 1; at + 1 < (i + 1) * n; at++) squares += pow(p[at] = r[at] = noise[at], 2);
  }
  const double first = squares;
  for (int iteration = 0; iteration < 100000 && sqrt(squares / first) > tolerance; iteration++) {
    double curvature = 0;
    for (size_t i = 1; i + 1 < n; i++) {
      for (size_t at = i * n + 1; at + 1 < (i + 1) * n; at++) {
        q[at] = 4 * p[at] - p[at - 1] - p[at + 1] - p[at - n] - p[at + n];
        curvature += p[at] * q[at];
      }
    }
    const double before = squares;
    squares = 0;
    for (size_t at = 0; at < n * n; at++) {
      x[at] += before / curvature * p[at];
      r[at] -= before / curvature * q[at];
      squares += r[at] * r[at];
    }
    for (size_t at = 0; at < n * n; at++) p[at] = r[at] + squares / before * p[at];
  }
  return x[n * n / 2 + n / 2];
}

int main(int argc, char** argv) { printf("%g\n", solve(argument(argc, argv, 1), argument(argc, argv, 2))); }
