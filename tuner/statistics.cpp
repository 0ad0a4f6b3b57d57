#include "tuner/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace perfcast::tuner {
namespace {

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

double rank_correlation(std::span<const double> first, std::span<const double> second) {
  const std::vector<double> x = centred_ranks(first);
  const std::vector<double> y = centred_ranks(second);
  const double spread = std::sqrt(scatter_of(x) * scatter_of(y));
  return spread > 0 ? std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / spread : 0;
}

}  // namespace perfcast::tuner
