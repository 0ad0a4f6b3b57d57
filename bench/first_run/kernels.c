// Textbook main loops that no outside subject has by itself.
//   kernels lu ORDER | jacobi SIDE TOLERANCE | cg SIDE TOLERANCE | epochs EPOCHS ROWS
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double* random_numbers(size_t count) {
  double* numbers = malloc(count * sizeof(double));
  for (size_t i = 0; i < count; i++) numbers[i] = drand48() - 0.5;
  return numbers;
}

// With partial pivoting, and no blocks.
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

// A plate with one hot edge.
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

// Conjugate gradients for Poisson's equation with a random right side.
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

// Mini-batch descent on a logistic loss, over a pool of rows that is used again and again.
__attribute__((noinline)) static double train(int epochs, long rows) {
  enum { columns = 512, pool = 1024, batch_rows = 256 };
  const double* data = random_numbers((size_t)pool * columns);
  double weights[columns] = {0};
  for (int epoch = 0; epoch < epochs; epoch++) {
    for (long batch = 0; batch < rows / batch_rows; batch++) {
      double gradient[columns] = {0};
      for (int taken = 0; taken < batch_rows; taken++) {
        const double* row = data + lrand48() % pool * columns;
        double score = 0;
        for (int j = 0; j < columns; j++) score += weights[j] * row[j];
        const double error = 1 / (1 + exp(-score)) - (row[0] > 0);
        for (int j = 0; j < columns; j++) gradient[j] += error * row[j];
      }
      for (int j = 0; j < columns; j++) weights[j] -= 1e-4 * gradient[j];
    }
  }
  return weights[0];
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int size = atoi(argv[2]);
  const double second = argc > 3 ? atof(argv[3]) : 0;
  if (strcmp(argv[1], "lu") == 0) printf("%g\n", factorise(size));
  if (strcmp(argv[1], "jacobi") == 0) printf("%g\n", relax(size, second));
  if (strcmp(argv[1], "cg") == 0) printf("%g\n", solve(size, second));
  if (strcmp(argv[1], "epochs") == 0) printf("%g\n", train(size, (long)second));
}
