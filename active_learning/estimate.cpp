#include "active_learning/estimate.h"

#include <algorithm>
#include <cmath>

namespace perfcast::active_learning {
namespace {

constexpr size_t fewest_errors = 3;
// Errors have a long tail, and a sample that missed it looks both small and sure. So their deviation is taken
// to be at least their mean, as it is for an exponential distribution.
constexpr double least_variation = 1;
constexpr double deviations_in_interval = 1.645;

// Fewer trials may all have missed a bad tenth of the space.
constexpr size_t fewest_confirming = 16;
// The interval must end within this many times the target. To demand the target itself would take hundreds of
// fair trials, or a far better model than was asked for.
constexpr double tolerance = 1.25;

}  // namespace

bool Estimate::confirms(double target) const {
  return trials >= fewest_confirming && error <= target && high <= tolerance * target;
}

std::optional<Estimate> estimate_from(const std::vector<WeightedError>& errors) {
  if (errors.size() < fewest_errors) return std::nullopt;
  double total = 0;
  double sum = 0;
  for (const auto& [error, weight] : errors) {
    total += weight;
    sum += weight * error;
  }
  const double mean = sum / total;
  if (mean == 0) return Estimate{.trials = errors.size()};
  // Both are variances of the mean's logarithm.
  double seen = 0;
  double least = 0;
  for (const auto& [error, weight] : errors) {
    seen += std::pow(weight / total * (error / mean - 1), 2);
    least += std::pow(weight / total * least_variation, 2);
  }
  const double factor = std::exp(deviations_in_interval * std::sqrt(std::max(seen, least)));
  return Estimate{mean, mean / factor, mean * factor, errors.size()};
}

}  // namespace perfcast::active_learning
