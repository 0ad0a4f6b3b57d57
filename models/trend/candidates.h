// The columns that selection may choose from, and the evidence that each must bring.
#pragma once

#include <vector>

#include "models/data/encoding.h"
#include "models/data/example.h"
#include "models/data/sample.h"
#include "models/trend/terms.h"

namespace perfcast::models {

struct Pick {
  Factor factor;
  double cost = 0;  // -2 log of the chance, before any time is seen, that it is the one that matters
};

struct Candidates {
  std::vector<Pick> lines;        // the most preferred first
  std::vector<size_t> estimates;  // columns that estimate the seconds by themselves
};

// Looks at the inputs alone, never at a time, so all folds may share the result.
Candidates find_candidates(const std::vector<FeatureRow>& rows, const Encoding& encoding,
                           const FitOptions& options);

}  // namespace perfcast::models
