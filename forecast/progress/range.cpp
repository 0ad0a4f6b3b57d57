#include "forecast/progress/range.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace perfcast::models {

Range range_of(std::vector<Account> accounts, double confidence) {
  constexpr double negligible_weight = 1e-5;
  constexpr double least_spread = 1e-6;
  constexpr double largest_log = 60;
  constexpr int halvings = 44;
  const double heaviest = std::ranges::max(accounts, {}, &Account::weight).weight;
  std::erase_if(accounts,
                [&](const Account& account) { return account.weight < negligible_weight * heaviest; });
  double weights = 0;
  for (const Account& account : accounts) weights += account.weight;
  const auto quantile = [&](double chance) {
    double low = -largest_log;
    double high = largest_log;
    for (int halving = 0; halving < halvings; ++halving) {
      const double middle = (low + high) / 2;
      double below = 0;
      for (const auto& [amount, spread, weight] : accounts) {
        const double deviations = (std::log(amount) - middle) / std::max(spread, least_spread);
        below += weight * std::erfc(deviations / std::numbers::sqrt2) / 2;
      }
      (below < chance * weights ? low : high) = middle;
    }
    return std::exp(high);
  };
  constexpr double limit_chance = 0.99;
  const double high_chance = (1 + confidence) / 2;
  return {quantile(1 - high_chance), quantile(0.5), quantile(high_chance), quantile(limit_chance)};
}

Range exactly(double amount) { return {amount, amount, amount, amount}; }

Range earliest(const Range& one, const Range& other) {
  return {std::min(one.low, other.low), std::min(one.middle, other.middle), std::min(one.high, other.high),
          std::min(one.limit, other.limit)};
}

Range widened(const Range& range, const Range& factor) {
  const auto margin = [&](double Range::* bound) {
    return std::exp(
        std::hypot(std::log(range.*bound / range.middle), std::log(factor.*bound / factor.middle)));
  };
  return {range.middle / margin(&Range::low), range.middle, range.middle * margin(&Range::high),
          range.middle * margin(&Range::limit)};
}

}  // namespace perfcast::models
