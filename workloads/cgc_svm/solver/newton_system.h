// The matrix J + H'DH of an iteration, factored on rank 0.
#pragma once

#include "workloads/cgc_svm/solver/hardware.h"

namespace perfcast::workloads::svm {

class NewtonSystem {
 public:
  NewtonSystem(int size, Hardware& hardware);

  // Takes the result of Factor::syrk, and gives the product with a vector that came in it.
  std::vector<double> factor(const std::vector<double>& packed);
  // Collective. Not finite if the matrix could not be factored.
  std::vector<double> solve(std::vector<double> right_side);

 private:
  int size_;
  Hardware& hardware_;
  std::vector<double> lower_;
  bool factored_ = false;
};

}  // namespace perfcast::workloads::svm
