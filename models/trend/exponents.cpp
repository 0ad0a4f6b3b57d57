// Short, noisy runs can hardly tell a start-up constant from lower exponents: n^3 * steps fits about as well
// as n^2 * steps^0.67. But only the first is whole throughout. So the exponents are judged together: each
// combination of whole and free ones is a guess, and the guesses are averaged by their odds.
#include "models/trend/exponents.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"

namespace perfcast::models {
namespace {

// That an exponent is a given whole number, against lying anywhere in a span of 1.
constexpr double whole_odds = 2;
constexpr size_t most_guesses = 32;

WeightedNormal assuming(const WeightedNormal& guess, size_t place, double whole) {
  const auto& [means, covariance] = guess.posterior;
  const size_t size = means.size();
  const double variance = covariance[place * size + place] + whole_deviation * whole_deviation;
  const double miss = whole - means[place];
  WeightedNormal result = guess;
  result.odds *= whole_odds * base::normal_density(miss / std::sqrt(variance)) / std::sqrt(variance);
  for (size_t a = 0; a < size; ++a) {
    const double gain = covariance[a * size + place] / variance;
    result.posterior.means[a] += gain * miss;
    for (size_t b = 0; b < size; ++b)
      result.posterior.covariance[a * size + b] -= gain * covariance[place * size + b];
  }
  return result;
}

}  // namespace

std::vector<WeightedNormal> guess_whole_exponents(const MultivariateNormal& posterior,
                                                  const std::vector<size_t>& places) {
  std::vector<WeightedNormal> guesses{{posterior}};
  for (const size_t place : places) {
    for (size_t index = 0, end = guesses.size(); index < end; ++index) {
      const double nearest = std::round(guesses[index].posterior.means[place]);
      for (const double whole : {nearest - 1, nearest, nearest + 1}) {
        guesses.push_back(assuming(guesses[index], place, whole));
      }
    }
    std::ranges::sort(guesses, std::greater{}, &WeightedNormal::odds);
    guesses.resize(std::min(guesses.size(), most_guesses));
  }
  return guesses;
}

// The spread between the guesses joins the covariance, so a close call widens the interval.
MultivariateNormal with_whole_exponents(const MultivariateNormal& fitted, const std::vector<size_t>& places) {
  const std::vector<WeightedNormal> guesses = guess_whole_exponents(fitted, places);
  const size_t size = fitted.means.size();
  double total = 0;
  for (const WeightedNormal& guess : guesses) total += guess.odds;
  MultivariateNormal result{std::vector<double>(size), std::vector<double>(size * size)};
  for (const auto& [posterior, odds] : guesses) {
    for (size_t a = 0; a < size; ++a) result.means[a] += odds / total * posterior.means[a];
  }
  for (const auto& [posterior, odds] : guesses) {
    for (size_t a = 0; a < size; ++a) {
      for (size_t b = 0; b < size; ++b) {
        const double between =
            (posterior.means[a] - result.means[a]) * (posterior.means[b] - result.means[b]);
        result.covariance[a * size + b] += odds / total * (posterior.covariance[a * size + b] + between);
      }
    }
  }
  return result;
}

}  // namespace perfcast::models
