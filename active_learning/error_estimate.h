// A model's mean relative error, from its errors on the sampled trials, by self-normalised importance
// sampling.
#pragma once

#include <optional>
#include <vector>

namespace perfcast::active_learning {

struct WeightedError {
  double error = 0;  // relative, and not negative
  double weight = 1;
};

struct ErrorEstimate {
  double error = 0;
  double low = 0;  // with `high`, a 90% interval
  double high = 0;
  size_t trials = 0;

  // Whether the error meets the target, and surely enough not to be far above it.
  bool confirms(double target) const;
};

// Nothing from too few errors.
std::optional<ErrorEstimate> estimate_from(const std::vector<WeightedError>& errors);

}  // namespace perfcast::active_learning
