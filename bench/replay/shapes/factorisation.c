// LU factorisation with partial pivoting and no blocks, whose cost shrinks.
//   factorisation ORDER
#include <math.h>

#include "work.h"

__attribute__((noinline)) static double factorise(size_t n) {
  double* a = random_numbers(n * n);
  for (size_t k = 0; k < n; k++) {
    size_t pivot = k;
    for (size_t i = k + 1; i < n; i++) {
      if (fabs(a[i * n + k]) > fabs(a[pivot * n + k])) pivot = i;
    }
    for (size_t j = 0; j < n && pivot != k; j++) {
      const double kept = a[k * n + j];
      a[k * n + j] = a[pivot * n + j];
      a[pivot * n + j] = kept;
    }
    for (size_t i = k + 1; i < n; i++) {
      const double factor = a[i * n + k] /= a[k * n + k];
      for (size_t j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
  }
  return a[n * n - 1];
}

int main(int argc, char** argv) { printf("%g\n", factorise(argument(argc, argv, 1))); }
