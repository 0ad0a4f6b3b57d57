// An uncertain positive amount, as the quantiles of a mixture of log-normal distributions.
#pragma once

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

// Of whichever comes first.
Interval earliest(const Interval& one, const Interval& other);

// `interval`, with the independent uncertainty of a factor whose own interval is given.
Interval widened(const Interval& interval, const Interval& factor);

}  // namespace perfcast::forecast
