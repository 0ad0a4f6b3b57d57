#include "scheduler/model/distribution.h"

#include <algorithm>
#include <cmath>

namespace perfcast::scheduler {

RunDistribution::RunDistribution(std::span<const float> seconds, std::span<const float> weights,
                                 float request) {
  points_.reserve(seconds.size() + 2);
  points_.push_back({1, 0});
  for (size_t i = 0; i < seconds.size(); ++i) points_.push_back({seconds[i], weights[i]});
  std::ranges::sort(points_, {}, [](const Point& point) { return std::pair(point.seconds, point.weight); });
  points_.push_back({request, 0});
  double below = 0;
  for (Point& point : points_) {
    point.share = below + point.weight / 2;
    below += point.weight;
  }
}

// The loss is concave between candidates, so one of them is best.
double RunDistribution::best_guess(double error_scale) const {
  // Over the points below the guess, and over the others: weight, weight * time and weight / time.
  struct Sums {
    double weight = 0, product = 0, quotient = 0;

    void add(double share, double seconds) {
      weight += share;
      product += share * seconds;
      quotient += share / seconds;
    }
  } below, above;
  for (const Point& point : points_) above.add(point.weight, point.seconds);
  double best = 1;
  double least_loss = HUGE_VAL;
  for (const Point& point : points_) {
    const double guess = point.seconds;
    const double accuracy = below.product / guess + above.quotient * guess;
    const double error = guess * (below.weight - above.weight) + above.product - below.product;
    if (const double loss = error / error_scale - accuracy; loss < least_loss) {
      least_loss = loss;
      best = guess;
    }
    below.add(point.weight, guess);
    above.add(-point.weight, guess);
  }
  return best;
}

double RunDistribution::quantile(double share) const {
  const auto above = std::ranges::upper_bound(points_, std::max(0.0, share), {}, &Point::share);
  if (above == points_.end()) return points_.back().seconds;
  const Point& below = above[-1];
  return below.seconds *
         std::pow(above->seconds / below.seconds, (share - below.share) / (above->share - below.share));
}

double RunDistribution::share_below(double seconds) const {
  const auto equal = std::ranges::equal_range(points_, std::clamp(seconds, 1.0, points_.back().seconds), {},
                                              &Point::seconds);
  if (!equal.empty()) return (equal.front().share + equal.back().share) / 2;
  const Point& above = *equal.begin();
  const Point& below = equal.begin()[-1];
  return std::lerp(below.share, above.share,
                   std::log(seconds / below.seconds) / std::log(above.seconds / below.seconds));
}

double RunDistribution::mean_reciprocal(double floor) const {
  double sum = 0;
  for (const Point& point : points_) sum += point.weight / std::max(point.seconds, floor);
  return sum;
}

double RunDistribution::mean() const {
  double sum = 0;
  for (const Point& point : points_) sum += point.weight * point.seconds;
  return sum;
}

}  // namespace perfcast::scheduler
