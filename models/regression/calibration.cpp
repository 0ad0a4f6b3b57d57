#include "models/regression/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfcast::models {
namespace {

constexpr size_t errors_behind_limit = 99;  // the largest of n errors is exceeded once in n + 1 runs
// More errors would only slow the loading of a model.
constexpr size_t most_errors = 2000;

// No held-out run lies beyond the data, so these three are judgement. For each power of e beyond it, a trend
// drifts by a share of its usual error, and by a little even where it fitted exactly.
constexpr double relative_drift = 0.2;
constexpr double absolute_drift = 0.015;
constexpr double unknown_deviation = 0.4;

// Student's t with four degrees of freedom has a quantile in closed form. Scaled by this, it matches at 99%
// the t of the fewest runs that a model takes.
constexpr double tail_scale = 0.8;

// The value at rank (n + 1) * share, which a new one stays below that often. Beyond the last rank, the tail.
double conformal_quantile(const std::vector<double>& sorted, double share, double tail_confidence) {
  const auto count = static_cast<double>(sorted.size());
  const double rank = (count + 1) * share;
  if (rank > count) {
    const double squares = std::inner_product(sorted.begin(), sorted.end(), sorted.begin(), 0.0);
    return std::max(sorted.back(), std::sqrt(squares / count) * tail_margin(tail_confidence));
  }
  const auto below = static_cast<size_t>(rank);
  return std::lerp(below == 0 ? 0 : sorted[below - 1], sorted[std::min(below, sorted.size() - 1)],
                   rank - std::floor(rank));
}

double widened(double quantile, double confidence, const Uncertainty& uncertainty) {
  const double deviation =
      std::hypot(absolute_drift * uncertainty.distance, unknown_deviation * std::sqrt(uncertainty.unknowns));
  return std::hypot(quantile * error_scale(uncertainty), deviation * tail_margin(confidence));
}

}  // namespace

double tail_margin(double confidence) {
  const double root = std::sqrt((1 - confidence) * (1 + confidence));
  return tail_scale * 2 * std::sqrt(std::max(0.0, std::cos(std::acos(root) / 3) / root - 1));
}

double error_scale(const Uncertainty& uncertainty) {
  return std::hypot(std::sqrt(1 + uncertainty.leverage), relative_drift * uncertainty.distance);
}

double Calibration::margin(double confidence, const Uncertainty& uncertainty) const {
  // The sizes of the negative errors, reversed, are already in order.
  const auto first_positive = std::ranges::lower_bound(errors, 0.0);
  std::vector<double> sizes(errors.size());
  std::ranges::merge(std::make_reverse_iterator(first_positive), errors.rend(), first_positive, errors.end(),
                     sizes.begin(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  for (double& size : sizes) size = std::abs(size);
  return widened(conformal_quantile(sizes, confidence, confidence), confidence, uncertainty);
}

double Calibration::limit_margin(const Uncertainty& uncertainty) const {
  const double both_sides = 2 * limit_confidence - 1;
  const double above = std::max(0.0, conformal_quantile(errors, limit_confidence, both_sides));
  return std::max(widened(above, both_sides, uncertainty), margin(both_sides, uncertainty));
}

bool Calibration::limit_is_backed() const { return errors.size() >= errors_behind_limit; }

Calibration calibrate(std::vector<double> errors) {
  std::ranges::sort(errors);
  if (errors.size() <= most_errors) return {std::move(errors)};
  Calibration calibration;
  for (size_t rank = 1; rank <= most_errors; ++rank) {
    calibration.errors.push_back(errors[rank * errors.size() / (most_errors + 1)]);
  }
  return calibration;
}

}  // namespace perfcast::models
