// An uncertain positive amount, as the quantiles of a mixture of log-normal distributions.
#pragma once

#include <algorithm>
#include <vector>

namespace perfcast::forecast {

inline constexpr double limit_chance = 0.99;

struct Interval {
  double low = 0;
  double median = 0;
  double high = 0;
  double limit = 0;  // a one-sided bound, at limit_chance

  // For a change that keeps their order.
  Interval each(const auto& change) const {
    return {change(low), change(median), change(high), change(limit)};
  }
  Interval operator+(const Interval& other) const {
    return {low + other.low, median + other.median, high + other.high, limit + other.limit};
  }
  Interval operator+(double amount) const {
    return each([&](double own) { return own + amount; });
  }
};

struct MixtureComponent {
  double median = 0;
  double deviation = 0;  // of its logarithm
  double weight = 1;
};

// It needs a component with a weight above 0.
Interval interval_of(std::vector<MixtureComponent> mixture, double confidence);

inline Interval exactly(double amount) { return {amount, amount, amount, amount}; }

// Whether half its width is within that share of its median.
inline bool is_precise(const Interval& time, double share) {
  return time.high - time.low <= 2 * share * time.median;
}

// Seconds of watching cannot rule out that the machine is slower for a whole run, so a limit has at least
// this.
inline Interval with_limit_margin(Interval time) {
  constexpr double least_limit_ratio = 1.15;
  time.limit = std::max(time.limit, least_limit_ratio * time.median);
  return time;
}

// Of whichever comes first.
Interval earliest(const Interval& one, const Interval& other);

// `interval`, with the independent uncertainty of a factor whose own interval is given.
Interval widened(const Interval& interval, const Interval& factor);

}  // namespace perfcast::forecast
