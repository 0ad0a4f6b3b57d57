// For examples that are no random sample: each one's own error, and a model corrected for how they were
// chosen.
#pragma once

#include <optional>
#include <vector>

#include "models/regression/regression.h"

namespace perfcast::models {

// For each example of a fit, its log seconds less those predicted without it; nothing where it was not held
// out. A model's file does not keep them.
std::vector<std::optional<double>> held_out_errors(const Regression& regression);

// Without intervals, and so quick. A word where the model knows only numbers counts as absent.
std::vector<double> plain_seconds(const Regression& regression, std::vector<Question> questions);

// The factors by which errors on a random sample exceed those on the examples.
struct Bias {
  double of_error = 1;
  double of_margins = 1;
};

Regression corrected_for(const Bias& bias, const Regression& regression);

}  // namespace perfcast::models
