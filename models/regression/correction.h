// Trees that correct a trend's errors, and how much of their correction to keep.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/data/sample.h"
#include "models/trees/trees.h"
#include "models/trend/trend.h"

namespace perfcast::models {

// None where there are no columns to split on.
std::optional<Trees> fit_correction(const Dataset& sample, const Trend& trend, uint64_t seed);

// What the trees add to the trend's log seconds; zeros without trees.
std::vector<double> corrections(const std::optional<Trees>& trees, const Trend& trend,
                                std::vector<FeatureRow> rows);

// A run as seen by a model that was fitted without it.
struct HeldOut {
  size_t example = 0;
  double error = 0;  // its log seconds less the trend's
  double correction = 0;
  double leverage = 0;
  bool lower_bound = false;

  double corrected_error(double weight) const { return error - weight * correction; }
};

// The share of the correction that does best on held-out runs; 0 unless its gain is beyond chance.
double supported_weight(const std::vector<HeldOut>& runs);

}  // namespace perfcast::models
