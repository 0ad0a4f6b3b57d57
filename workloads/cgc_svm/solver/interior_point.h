// A primal-dual interior-point method for the SVM over a factor H, with Mehrotra's predictor and corrector
// and Gondzio's centrality correctors. With u = (bias, w), and J the identity but for a 0 at the bias:
//   primal: minimise u'Ju/2 + C sum max(0, 1 - Hu)      dual: minimise |Ju|^2/2 - sum a, H'a = Ju, 0 <= a <=
//   C
// Each iteration factors J + H'DH, which has the factor's width and not its height.
#pragma once

#include "workloads/cgc_svm/solver/factor.h"

namespace perfcast::workloads::svm {

struct SolverSettings {
  double cost = 1;
  double tolerance = 1e-7;  // of the relative duality gap
  int max_iterations = 200;
  int correctors = -1;  // Gondzio's, at most; -1 sets them by the factor's width
};

struct DualSolution {
  std::vector<double> weights;  // u
  double dual_objective = 0;    // as a minimum, so not above 0
  double duality_gap = 1;       // between the objectives of `weights` and of the dual, over the former
  int iterations = 0;
  double syrk_seconds = 0;
};

// Collective. If rounding ends the progress first, it gives the best point that it met, with that point's
// gap.
DualSolution solve_svm(LowRankFactor& factor, const SolverSettings& settings, Hardware& hardware);

}  // namespace perfcast::workloads::svm
