// The standard normal distribution.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace perfcast::base {

inline double normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

inline double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// Abramowitz and Stegun's formula 26.2.23, and two of Newton's steps. It is finite at 0 and 1 too.
inline double normal_quantile(double chance) {
  const double tail = std::max(std::min(chance, 1 - chance), 1e-300);
  const double t = std::sqrt(-2 * std::log(tail));
  double z =
      (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
  for (int step = 0; step < 2; ++step) z -= (normal_cdf(z) - tail) / normal_density(z);
  return chance < 0.5 ? z : -z;
}

// The z within which a variable stays with that chance, on both sides.
inline double normal_margin(double chance) { return -normal_quantile((1 - chance) / 2); }

// The mean of a variable that is known to exceed z: the inverse Mills ratio.
inline double normal_mean_above(double z) {
  return z > 20 ? z + 1 / z : normal_density(z) / normal_cdf(-z);  // further out, the ratio would underflow
}

}  // namespace perfcast::base
