// The part of a model that goes on beyond its data: seconds = constant + exp(sum of terms).
#pragma once

#include <vector>

#include "models/encoding.h"
#include "models/sample.h"
#include "models/terms.h"

namespace perfcast::models {

struct Trend {
  std::vector<Term> terms;  // the plain ones, then any bends
  std::vector<double> coefficients;
  double constant = 0;  // seconds
  double noise = 0;     // the scale of its errors in log seconds
  size_t plain_terms = 0;
  // Of the plain terms' coefficients and, last, the constant, in units of noise squared; row by row.
  std::vector<double> covariance;

  double log_seconds(RowView row) const;
  // The variance that uncertain coefficients give log_seconds, in units of noise squared.
  double leverage(RowView row) const;
};

// Adds bends to the plain terms if the data calls for them.
Trend fit_trend(const Sample& sample, const Encoding& encoding, const std::vector<Term>& plain);

}  // namespace perfcast::models
