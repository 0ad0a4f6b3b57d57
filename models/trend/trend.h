// The smooth part of a model: seconds = (constant + exp(log_of_terms)) * exp(surface).
#pragma once

#include <vector>

#include "models/data/encoding.h"
#include "models/data/sample.h"
#include "models/trend/surface.h"
#include "models/trend/terms.h"

namespace perfcast::models {

// Keeps every time and ratio finite, whatever the inputs.
inline constexpr double largest_log_seconds = 200;

struct Trend {
  std::vector<Term> terms;
  std::vector<double> coefficients;
  double constant = 0;  // seconds
  double noise = 0;     // the deviation of its errors in log seconds, outliers aside
  // Of the coefficients and, last, the constant, in units of an error's variance; row by row.
  std::vector<double> covariance;
  Surface surface;

  double log_seconds(RowView row) const;
  // Without the surface.
  double unbent_seconds(RowView row) const;
  // The variance that uncertain coefficients give log_seconds, in units of an error's variance.
  double leverage(RowView row) const;
};

// The sample is in random order.
Trend fit_trend(const Dataset& sample, const Encoding& encoding, const std::vector<Term>& terms);

}  // namespace perfcast::models
