#include "active_learning/pool.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfcast::active_learning {
namespace {

constexpr size_t uniform_points = 1000;
// Tight constraints make each draw from an unlisted space slow, so most of its sample is kept: only so many
// points are renewed that the trials taken from it hardly skew it.
constexpr size_t renewed_per_trial = 20;
// A uniform sample of many parameters never reaches the edges, where runs may teach most or cost least.
constexpr size_t edge_tries = 200;
constexpr double edge_chance = 1.0 / 3;

// The powers of e by which similarity falls where all axes differ: for each unit, and for any difference at
// all.
constexpr double fall_with_distance = 1.75;
constexpr double fall_with_difference = 0.7;

study::Point pushed_to_edges(study::Point point, const study::Space& space, const Aim& aim,
                             study::Random& random) {
  std::bernoulli_distribution is_pushed(edge_chance);
  for (size_t place = 0; place < point.size(); ++place) {
    const study::Parameter& parameter = space.parameters()[place];
    if (parameter.is_word() || !(is_pushed(random) || aim.sizes.contains(place))) continue;
    study::Point pushed = point;
    pushed[place] = parameter.value_at(static_cast<double>(random() % 2));
    if (space.allows(pushed)) point = std::move(pushed);
  }
  return point;
}

// The oldest points come first.
std::vector<study::Point> uniform_sample(const study::Space& space, const study::History& history,
                                         const Pool& last, study::Random& random) {
  std::vector<study::Point> points;
  const size_t renewed = renewed_per_trial * (history.trials().size() - last.trials);
  for (size_t index = renewed; !space.is_listed() && index < last.uniform; ++index) {
    if (!history.has(last.points[index])) points.push_back(last.points[index]);
  }
  const std::set<study::Point> kept(points.begin(), points.end());
  const auto is_taken = [&](const study::Point& point) { return history.has(point) || kept.contains(point); };
  std::ranges::move(space.sample(uniform_points - points.size(), random, is_taken),
                    std::back_inserter(points));
  return points;
}

}  // namespace

Pool gather_pool(const study::Space& space, const Aim& aim, const study::History& history, const Pool& last,
                 study::Random& random) {
  Pool pool{uniform_sample(space, history, last, random), 0, history.trials().size()};
  pool.uniform = pool.points.size();
  if (pool.uniform < uniform_points) return pool;

  std::set<study::Point> others;
  for (size_t index = 0; index < edge_tries; ++index)
    others.insert(pushed_to_edges(pool.points[index], space, aim, random));
  for (const study::Point& point : pool.points) others.erase(point);
  std::ranges::copy_if(others, std::back_inserter(pool.points),
                       [&](const study::Point& point) { return !history.has(point); });
  return pool;
}

std::vector<size_t> spread_by_weight(const std::vector<double>& weights, size_t count,
                                     study::Random& random) {
  const double stride = std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(count);
  double ahead = stride * std::uniform_real_distribution<>()(random);
  std::vector<size_t> places;
  for (size_t place = 0; place < weights.size(); ++place) {
    ahead -= weights[place];
    while (ahead < 0 && places.size() < count) {
      places.push_back(place);
      ahead += stride;
    }
  }
  return places;
}

double typicality(const models::FeatureRow& place, const std::vector<models::FeatureRow>& others) {
  double sum = 0;
  for (const models::FeatureRow& other : others) {
    double fall = 0;
    for (size_t axis = 0; axis < place.size(); ++axis) {
      // No two words are further apart than the ends of a range.
      const double gap = std::min(std::abs(place[axis] - other[axis]), 2.0);
      fall += fall_with_distance * gap + (gap > 0 ? fall_with_difference : 0);
    }
    sum += std::exp(-fall / static_cast<double>(std::max<size_t>(place.size(), 1)));
  }
  return sum / static_cast<double>(others.size());
}

}  // namespace perfcast::active_learning
