#include "active_learning/error_estimate.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"

namespace perfcast::active_learning {
namespace {

constexpr size_t fewest_errors = 3;
// Errors have a long tail, and a sample that missed it looks both small and sure. So their deviation is taken
// to be at least their mean, as it is for an exponential distribution.
constexpr double least_variation = 1;
constexpr double interval_confidence = 0.9;

// Fewer trials may all have missed a bad tenth of the space.
constexpr size_t fewest_confirming = 16;
// The interval must end within this many times the target. To demand the target itself would take hundreds of
// sampled trials, or a far better model than was asked for.
constexpr double tolerance = 1.25;

}  // namespace

bool ErrorEstimate::confirms(double target) const {
  return trials >= fewest_confirming && error <= target && high <= tolerance * target;
}

std::optional<ErrorEstimate> estimate_from(const std::vector<WeightedError>& errors) {
  if (errors.size() < fewest_errors) return std::nullopt;
  double total = 0;
  double sum = 0;
  for (const auto& [error, weight] : errors) {
    total += weight;
    sum += weight * error;
  }
  const double mean = sum / total;
  if (mean == 0) return ErrorEstimate{.trials = errors.size()};
  // Both are variances of the mean's logarithm.
  double seen = 0;
  double least = 0;
  for (const auto& [error, weight] : errors) {
    seen += std::pow(weight / total * (error / mean - 1), 2);
    least += std::pow(weight / total * least_variation, 2);
  }
  const double factor = std::exp(base::normal_margin(interval_confidence) * std::sqrt(std::max(seen, least)));
  return ErrorEstimate{mean, mean / factor, mean * factor, errors.size()};
}

}  // namespace perfcast::active_learning
