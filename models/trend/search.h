// Searches thousands of candidates for the few factors that explain a weighted least-squares problem.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "models/trend/candidates.h"
#include "models/trend/solver.h"
#include "models/trend/terms.h"

namespace perfcast::models {

// The deviance that these picks must save on so many runs: an extended BIC.
double penalty(const std::vector<Pick>& picks, size_t runs);

class FactorSearch {
 public:
  // Keeps references to both.
  FactorSearch(const Dataset& sample, const std::vector<Pick>& candidates);

  // The lines that best explain the targets beside an intercept; none if none earns its penalty.
  std::vector<Pick> best_lines(const Linearised& problem) const;
  // The step that best explains what the terms leave.
  std::optional<Pick> best_step(const Linearised& problem, const std::vector<Term>& terms) const;

 private:
  const Dataset& sample_;
  const std::vector<Pick>& candidates_;
  Eigen::MatrixXd values_;
  // For each candidate, the runs that have a number, the largest first.
  std::vector<std::vector<int>> falling_;
};

}  // namespace perfcast::models
