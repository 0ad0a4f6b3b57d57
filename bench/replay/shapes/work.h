// What the shapes share: work that takes time in proportion to its amount, and numbers from the command line.
#pragma once

#include <stdio.h>
#include <stdlib.h>

static double carried = 1;

// A chain of dependent operations, so that its pace does not depend on caches.
__attribute__((noinline, unused)) static void work(long amount) {
  double value = carried;
  for (long unit = 0; unit < amount; unit++) value = value * 0.999 + 0.002;
  carried = value;
}

__attribute__((unused)) static double* random_numbers(size_t count) {
  double* numbers = malloc(count * sizeof(double));
  for (size_t i = 0; i < count; i++) numbers[i] = drand48() - 0.5;
  return numbers;
}

static double argument(int argc, char** argv, int number) {
  if (number >= argc) exit(2);
  return atof(argv[number]);
}
