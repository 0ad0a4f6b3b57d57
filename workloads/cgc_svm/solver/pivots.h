// Draws the rows that may become the next pivots, each with a chance in proportion to its residual.
// Taking the largest residuals instead would spend the rank on outliers.
#pragma once

#include "workloads/cgc_svm/solver/rows.h"

namespace perfcast::workloads::svm {

// Collective. Every rank gets the same rows, at most `count`, in the order of the draw. The draw depends on
// the rows' places in the file, and not on the number of ranks or threads.
Samples draw_candidates(const Samples& samples, const std::vector<double>& residuals, size_t count,
                        uint64_t seed, Hardware& hardware);

std::vector<SparseVector> points_of(const Samples& samples);

}  // namespace perfcast::workloads::svm
