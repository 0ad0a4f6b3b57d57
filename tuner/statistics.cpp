#include "tuner/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/bisection.h"

namespace perfcast::tuner {
namespace {

using std::numbers::pi;

// The chance that |t| stays below sqrt(freedom) * tan(angle), as a finite series in the angle's cosine.
double student_chance(double angle, size_t freedom) {
  const bool is_odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? 2 / pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

// They add up to 0, and equal values share one.
std::vector<double> centred_ranks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const double value : values) {
    const auto equal = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((equal.begin() - sorted.begin()) - (sorted.end() - equal.end())));
  }
  return ranks;
}

}  // namespace

double student_margin(double chance, size_t freedom) {
  const double angle =
      base::bisect(0, pi / 2, [&](double at) { return student_chance(at, freedom) >= chance; }, 31);
  return std::sqrt(static_cast<double>(freedom)) * std::tan(angle);
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double scatter_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

double rank_correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> x = centred_ranks(first);
  const std::vector<double> y = centred_ranks(second);
  const double spread = std::sqrt(scatter_of(x) * scatter_of(y));
  return spread > 0 ? std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / spread : 0;
}

}  // namespace perfcast::tuner
