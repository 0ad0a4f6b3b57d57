#include <stdio.h>
#include <stdlib.h>

double a[1000];

__attribute__((noinline)) void touch(int i) { a[i] += 1; }

int main(int argc, char** argv) {
  const int n = atoi(argv[argc - 1]);
  for (int step = 0; step < n / 10; step++) {  // => loop 100
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < n; i++) {  // => loop 100000
      if (i % 4 == 0) touch(i);    // => branch 25000
    }
#pragma omp parallel for schedule(dynamic, 7) num_threads(3)
    for (int i = 0; i < n / 2; i++) a[i] *= 0.5;  // => loop 50000
  }
#pragma omp parallel for collapse(2) num_threads(2)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n / 100; j++) touch(i);  // => loop 10000
  }
  printf("%g\n", a[4]);
}
