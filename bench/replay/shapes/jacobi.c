// Jacobi's method for a plate with one hot edge, to a tolerance.
//   jacobi SIDE TOLERANCE
#include <math.h>

#include "work.h"

__attribute__((noinline)) static double relax(size_t n, double tolerance) {
  double* now = calloc(n * n, sizeof(double));
  double* next = calloc(n * n, sizeof(double));
  for (size_t j = 0; j < n; j++) now[j] = next[j] = 1;
  double change = 1;
  for (int sweep = 0; sweep < 1000000 && change > tolerance; sweep++) {
    change = 0;
    for (size_t i = 1; i + 1 < n; i++) {
      for (size_t at = i * n + 1; at + 1 < (i + 1) * n; at++) {
        next[at] = (now[at - 1] + now[at + 1] + now[at - n] + now[at + n]) / 4;
        if (fabs(next[at] - now[at]) > change) change = fabs(next[at] - now[at]);
      }
    }
    double* kept = now;
    now = next;
    next = kept;
  }
  return now[n + n / 2];
}

int main(int argc, char** argv) { printf("%g\n", relax(argument(argc, argv, 1), argument(argc, argv, 2))); }
