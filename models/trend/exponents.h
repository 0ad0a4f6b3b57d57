// Draws fitted exponents towards whole numbers, as far as the data allows.
#pragma once

#include <cstddef>
#include <vector>

namespace perfcast::models {

// A normal distribution of coefficients.
struct MultivariateNormal {
  std::vector<double> means;
  std::vector<double> covariance;  // row by row
};

// How far caches and the like move an exponent from the whole number that the loops give.
inline constexpr double whole_deviation = 0.03;

struct WeightedNormal {
  MultivariateNormal posterior;
  double odds = 1;  // against the posterior as it was
};

// The posterior as it was, and under the likeliest guesses that some of these coefficients are whole numbers.
std::vector<WeightedNormal> guess_whole_exponents(const MultivariateNormal& posterior,
                                                  const std::vector<size_t>& places);

// The posterior once it is known that the coefficients at these places are likely to be whole numbers.
MultivariateNormal with_whole_exponents(const MultivariateNormal& fitted, const std::vector<size_t>& places);

}  // namespace perfcast::models
