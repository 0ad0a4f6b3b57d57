#include "forecast/progress/interval.h"

#include <algorithm>
#include <cmath>

#include "base/bisection.h"
#include "base/normal.h"

namespace perfcast::forecast {

Interval interval_of(std::vector<MixtureComponent> mixture, double confidence) {
  constexpr double negligible_weight = 1e-5;
  constexpr double least_deviation = 1e-6;
  constexpr double largest_log = 60;
  constexpr int halvings = 44;
  const double heaviest = std::ranges::max(mixture, {}, &MixtureComponent::weight).weight;
  std::erase_if(mixture,
                [&](const auto& component) { return component.weight < negligible_weight * heaviest; });
  double weights = 0;
  for (const MixtureComponent& component : mixture) weights += component.weight;
  const double high_chance = (1 + confidence) / 2;
  return Interval{1 - high_chance, 0.5, high_chance, limit_chance}.each([&](double chance) {
    const auto is_reached = [&](double logarithm) {
      double below = 0;
      for (const auto& [median, deviation, weight] : mixture)
        below +=
            weight * base::normal_cdf((logarithm - std::log(median)) / std::max(deviation, least_deviation));
      return below >= chance * weights;
    };
    return std::exp(base::bisect(-largest_log, largest_log, is_reached, halvings));
  });
}

Interval earliest(const Interval& one, const Interval& other) {
  return {std::min(one.low, other.low), std::min(one.median, other.median), std::min(one.high, other.high),
          std::min(one.limit, other.limit)};
}

Interval widened(const Interval& interval, const Interval& factor) {
  const auto margin = [&](double Interval::* bound) {
    return std::exp(
        std::hypot(std::log(interval.*bound / interval.median), std::log(factor.*bound / factor.median)));
  };
  return {interval.median / margin(&Interval::low), interval.median,
          interval.median * margin(&Interval::high), interval.median * margin(&Interval::limit)};
}

}  // namespace perfcast::forecast
