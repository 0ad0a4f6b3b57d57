// A burst of load or a cold cache makes a few runs far slower than the rest. So log times are compared by
// their trimmed means: Yuen's test for two samples, and Tukey and McLaughlin's for the differences in pairs.
#include "collector/gate/change.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/student.h"

namespace perfcast::collector {
namespace {

constexpr double interval_chance = 0.95;
constexpr size_t one_trimmed_in = 5;  // at each end; the usual 20%
// Two runs have one degree of freedom, with which the margin would be 13 standard errors.
constexpr size_t fewest_for_a_variance = 3;

struct TrimmedMean {
  double value = 0;
  double variance = 0;  // of the value
  double freedom = 0;
};

TrimmedMean trimmed_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const size_t cut = values.size() / one_trimmed_in;
  const std::span<const double> kept = std::span(values).subspan(cut, values.size() - 2 * cut);
  const auto count = static_cast<double>(kept.size());
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());  // Winsorised.
  return {base::mean_of(kept), count > 1 ? base::scatter_of(values) / (count * (count - 1)) : 0, count - 1};
}

double margin_of(double variance, double freedom) {
  return base::student_margin(interval_chance, static_cast<size_t>(std::max(std::round(freedom), 1.0))) *
         std::sqrt(variance);
}

// By Welch and Satterthwaite's degrees of freedom.
double margin_of_difference(const TrimmedMean& one, const TrimmedMean& other) {
  const double variance = one.variance + other.variance;
  if (variance == 0) return 0;
  return margin_of(variance, variance * variance /
                                 (one.variance * one.variance / one.freedom +
                                  other.variance * other.variance / other.freedom));
}

// The few are taken to vary as the many do.
double margin_beside_few(const TrimmedMean& of_many, size_t many, size_t few) {
  return margin_of(of_many.variance * (1 + static_cast<double>(many) / static_cast<double>(few)),
                   of_many.freedom);
}

double margin_by_history(const Sides& sides, Clock clock) {
  const Noise noise = noise_of(sides, clock);
  return std::max(noise.margin, std::log1p(noise.least_seconds / median_seconds(sides.before, clock)));
}

}  // namespace

Change estimate_change(const Sides& sides, Clock clock) {
  const std::vector<double> before = log_times(sides.before, clock);
  std::vector<double> after = log_times(sides.after, clock);
  const auto [few, many] = std::minmax({before.size(), after.size()});
  if (sides.paired && few >= fewest_for_a_variance) {
    std::ranges::transform(after, before, after.begin(), std::minus());
    const TrimmedMean difference = trimmed_mean(after);
    return {difference.value, margin_of(difference.variance, difference.freedom)};
  }
  const TrimmedMean first = trimmed_mean(before);
  const TrimmedMean second = trimmed_mean(after);
  return {second.value - first.value,
          few >= fewest_for_a_variance ? margin_of_difference(first, second)
          : many >= fewest_for_a_variance
              ? margin_beside_few(before.size() == many ? first : second, many, few)
              : margin_by_history(sides, clock)};
}

}  // namespace perfcast::collector
