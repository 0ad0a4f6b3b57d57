// A trained SVM: the sign of bias + sum of weight * kernel(x, point) gives the class.
#pragma once

#include "workloads/cgc_svm/solver/rows.h"

namespace perfcast::workloads::svm {

// The points of an RBF model are the factor's pivots. Those of a linear one are the unit vectors of its
// features.
struct SvmModel {
  SvmKernel kernel;
  double bias = 0;
  std::vector<double> weights;
  std::vector<SparseVector> points;
};

// For each of this rank's rows, on its CPU threads.
std::vector<double> decision_values(const SvmModel& model, const Samples& samples, Hardware& hardware);

// Collective: the share of all rows that get their own label.
double accuracy(const std::vector<double>& decisions, const Samples& samples, Hardware& hardware);

}  // namespace perfcast::workloads::svm
