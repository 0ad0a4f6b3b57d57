// Training ends once ten epochs in a row have brought no gain, well before the most that it allows.
//   early_stopping EPOCHS CELLS
#include "work.h"

int main(int argc, char** argv) {
  const int epochs = argument(argc, argv, 1);
  const long cells = argument(argc, argv, 2);
  double best = 2;
  int idle = 0;
  for (int epoch = 0; epoch < epochs && idle < 10; epoch++) {
    work(cells);
    const double loss = (epoch < epochs / 2 ? 1 - (double)epoch / epochs : 0.52) + 0.01 * drand48();
    idle = loss < best ? 0 : idle + 1;
    if (loss < best) best = loss;
  }
  printf("%g\n", carried);
}
