// Searches thousands of candidates for the few factors that explain a weighted least-squares problem.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/trend/candidates.h"
#include "models/trend/solver.h"
#include "models/trend/terms.h"

namespace perfcast::models {

struct Pick {
  Factor factor;
  double cost = 0;  // as CandidateFactor::cost
};

// The deviance that these picks must save on so many runs: an extended BIC.
double penalty(const std::vector<Pick>& picks, size_t runs);

class FactorSearch {
 public:
  // Keeps references to both.
  FactorSearch(const Dataset& sample, const std::vector<CandidateFactor>& candidates);
  ~FactorSearch();

  // The lines that best explain the targets beside an intercept; none if none earns its penalty.
  std::vector<Pick> best_lines(const Linearised& problem) const;
  // The step that best explains what the terms leave.
  std::optional<Pick> best_step(const Linearised& problem, const std::vector<Term>& terms) const;

 private:
  struct Data;
  std::unique_ptr<const Data> data_;
};

}  // namespace perfcast::models
