// Mini-batch descent on a logistic loss, over a pool of rows that is used again and again.
//   epochs EPOCHS ROWS
#include <math.h>

#include "work.h"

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

int main(int argc, char** argv) { printf("%g\n", train(argument(argc, argv, 1), argument(argc, argv, 2))); }
