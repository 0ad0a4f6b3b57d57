#include "forecast/probe/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/normal.h"
#include "forecast/progress/pace.h"

namespace perfcast::forecast {
namespace {

// What is not from repeats counts as so many pairs of them.
constexpr double weight_without_repeats = 2;
// Another program may only wait, or depend on the network.
constexpr size_t most_pairs_of_others = 4;

double pooled(double deviation, const Repeats& repeats) {
  const auto pairs = static_cast<double>(repeats.pairs);
  return std::sqrt(
      (weight_without_repeats * deviation * deviation + pairs * repeats.deviation * repeats.deviation) /
      (weight_without_repeats + pairs));
}

}  // namespace

// The probe and the run are each taken to be as uncertain as one window. A virtual machine's neighbours also
// come and go over minutes, which no window shows.
double rerun_deviation(const KnownNoise& known, std::optional<double> scatter) {
  constexpr double least_deviation = 0.005;
  const double slow = pooled(known.contention.has_neighbours ? unmeasured_deviation : 0,
                             {known.others.deviation, std::min(known.others.pairs, most_pairs_of_others)});
  const double seen = scatter
                          ? std::hypot(std::numbers::sqrt2 * *scatter, known.contention.running_share * slow)
                          : std::max(unmeasured_deviation, slow);
  return std::max(pooled(seen, known.own), least_deviation);
}

Interval with_noise(const Interval& time, double deviation, const KnownNoise& known, double confidence) {
  Interval factor = interval_of({{1, deviation}}, confidence);
  // Student's t, by the first two terms of Fisher's expansion.
  const double freedom = 2 * weight_without_repeats + static_cast<double>(known.own.pairs);
  const double normal = base::normal_quantile(limit_chance);
  const double student =
      normal + (std::pow(normal, 3) + normal) / (4 * freedom) +
      (5 * std::pow(normal, 5) + 16 * std::pow(normal, 3) + 3 * normal) / (96 * freedom * freedom);
  factor.limit = std::exp(student * deviation);
  return with_limit_margin(widened(time, factor));
}

}  // namespace perfcast::forecast
