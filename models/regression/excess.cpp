#include "models/regression/excess.h"

#include <algorithm>
#include <cmath>

namespace perfcast::models {
namespace {

constexpr double first_distance = 0.02;
constexpr double distance_ratio = 1.35;

// Tails are about straight on this scale.
double logit(double share) { return std::log(share / (1 - share)); }

}  // namespace

double Excess::distance(size_t step) { return first_distance * std::pow(distance_ratio, step); }

// Beyond the table, its last two entries are carried on.
double Excess::quantile(double share, double at_distance) const {
  share = std::clamp(share, 1e-9, 1 - 1e-9);
  const auto upper =
      static_cast<size_t>(std::lower_bound(shares.begin() + 1, shares.end() - 1, share) - shares.begin());
  const double between =
      (logit(share) - logit(shares[upper - 1])) / (logit(shares[upper]) - logit(shares[upper - 1]));
  const auto at_step = [&](size_t step) {
    const float* row = &quantiles.at(step * shares.size());
    return std::lerp(double{row[upper - 1]}, double{row[upper]}, between);
  };
  if (at_distance <= distance(0)) return at_step(0) * at_distance / distance(0);
  size_t step = 1;
  while (step + 1 < distances && distance(step) < at_distance) ++step;
  return std::lerp(at_step(step - 1), at_step(step),
                   (at_distance - distance(step - 1)) / (distance(step) - distance(step - 1)));
}

}  // namespace perfcast::models
