// Trains an SVM: chooses the factor's kind and rank, builds it, solves, and makes the model.
#pragma once

#include "workloads/cgc_svm/solver/interior_point.h"
#include "workloads/cgc_svm/solver/model.h"

namespace perfcast::workloads::svm {

struct SvmProblem {
  SvmKernel kernel;
  int rank = 0;  // of the factor, at most; 0 chooses it
  uint64_t seed = 1;
  SolverSettings solver;
};

struct SvmTraining {
  SvmModel model;
  DualSolution solution;
  int rank = 0;
  double residual = 0;       // the share of the kernel matrix's trace that the factor lacks
  double share_on_gpus = 0;  // of the factor's rows
  double factor_seconds = 0;
  double solve_seconds = 0;
};

// Collective, and may refuse: it is told the bytes that this rank will need, before they are allocated.
using ReserveMemory = std::function<void(double bytes)>;

// Collective. Every rank gets the model.
SvmTraining train_svm(const Samples& samples, const SvmProblem& problem, Hardware& hardware,
                      const ReserveMemory& reserve = {});

}  // namespace perfcast::workloads::svm
