// Pivoted incomplete Cholesky of the kernel matrix: G = K(rows, pivots) L'^-1, where LL' = K(pivots, pivots).
// A pass over the rows adds a panel of columns, so nearly all of the work is matrix products.
#pragma once

#include "workloads/cgc_svm/solver/factor.h"

namespace perfcast::workloads::svm {

struct RankRule {
  int most = 0;
  int least = 0;  // from here on it also stops once `residual` is reached
  double residual = 0;
  uint64_t seed = 1;
};

struct LowRank {
  std::vector<SparseVector> pivots;
  std::vector<double> lower;  // L, in a square of RankRule::most rows; only on rank 0
  double residual = 0;        // the share of the kernel matrix's trace that GG' lacks
};

// Collective: FactorShape::panel_bytes for that rule.
size_t most_panel_bytes(const Samples& samples, const SampleRows& rows, const RankRule& rule,
                        const Ranks& ranks);

// Collective. Fills the factor. It stops early if the matrix has no more rank.
LowRank factor_kernel(SvmKernel kernel, const Samples& samples, const SampleRows& rows, const RankRule& rule,
                      LowRankFactor& factor, Hardware& hardware);

// Collective: turns weights of G's columns into weights of the pivots' kernels, which give the same function.
std::vector<double> pivot_weights(LowRank& low_rank, const RankRule& rule, std::vector<double> weights,
                                  const Hardware& hardware);

}  // namespace perfcast::workloads::svm
