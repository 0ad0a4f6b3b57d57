// Runs as the fitting sees them: a row of numbers and the logarithm of the modelled seconds.
#pragma once

#include <span>
#include <vector>

namespace perfcast::models {

// A value for each column; NaN where an input holds no number.
using FeatureRow = std::vector<double>;
using RowView = std::span<const double>;

struct Observation {
  RowView row;
  double log_seconds = 0;
  bool lower_bound = false;
};

using Dataset = std::vector<Observation>;

}  // namespace perfcast::models
