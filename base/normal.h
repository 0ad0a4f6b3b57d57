// The standard normal distribution.
#pragma once

#include <cmath>
#include <numbers>

#include "base/bisection.h"

namespace perfcast::base {

inline double normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

inline double normal_quantile(double chance) {
  constexpr double furthest = 40;  // No chance that a double can hold lies beyond it.
  return bisect(-furthest, furthest, [&](double z) { return normal_cdf(z) >= chance; });
}

}  // namespace perfcast::base
