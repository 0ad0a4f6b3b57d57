// Fits seconds = constant + exp(log_of_terms): robust regression with Student's t (Lange, Little and Taylor,
// 1989), in which time-outs are censored.
#pragma once

#include <vector>

#include "models/data/sample.h"
#include "models/trend/terms.h"

namespace perfcast::models {

// The weighted least-squares problem in the sum of terms that stands for the fit near a solution.
struct Linearised {
  std::vector<double> targets;
  std::vector<double> weights;
};

struct TrendSolution {
  std::vector<Term> terms;  // the intercept first
  std::vector<double> coefficients;
  double constant = 0;      // seconds
  double noise = 0;         // the deviation of the errors in log seconds, outliers aside
  double deviance = 0;      // -2 log likelihood
  double log_evidence = 0;  // the log likelihood, with the coefficients integrated over their priors
  double freedom = 0;       // how many coefficients the data determined, as opposed to their priors
  // Of the coefficients and, last, the constant; row by row.
  std::vector<double> covariance;
  Linearised linearised;

  double covariance_at(size_t row, size_t column) const {
    return covariance[row * (terms.size() + 1) + column];
  }
};

// The problem before anything is fitted: no constant, and no run taken for an outlier.
Linearised first_linearised(const Dataset& sample);

TrendSolution solve(const Dataset& sample, const std::vector<Term>& terms);
// Starts from a solution whose terms are the first of `terms`, and from the others' `start`.
TrendSolution solve_from(const TrendSolution& start, const Dataset& sample, std::vector<Term> terms);

}  // namespace perfcast::models
