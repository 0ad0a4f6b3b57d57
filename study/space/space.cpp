#include "study/space/space.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <set>

#include "study/space/branches.h"
#include "study/space/sampler.h"

namespace perfcast::study {
namespace {

// Listing gives up after this many values, which take a few tenths of a second.
constexpr size_t most_listing_steps = 2'000'000;
constexpr double largest_grid_to_try = 1e9;
// Sampling ends after this many draws in a row that found nothing new.
constexpr int most_misses = 200;
// Of a parameter's range: the sizes of the steps to its neighbours, each taken up and down.
constexpr double neighbour_steps[] = {0.01, 0.03, 0.1, 0.3};

std::vector<double> values_near(const Parameter& parameter, double value, Random& random) {
  std::vector<double> values;
  const double count = parameter.count();
  if (count <= short_list) {
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) values.push_back(parameter.value_number(i));
    return values;
  }
  for (const double step : neighbour_steps) {
    for (const double sign : {-1.0, 1.0}) {
      const double size = std::max(step * (0.5 + uniform(random)), 1 / count);
      values.push_back(parameter.value_at(parameter.is_word() ? uniform(random)
                                                              : parameter.position_of(value) + sign * size));
    }
  }
  values.push_back(parameter.value_at(uniform(random)));
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

// Depth first. A rule is tried as soon as its parameters have values.
class Listing {
 public:
  Listing(const std::vector<Parameter>& parameters, const std::vector<Rule>& rules)
      : parameters_(parameters), rules_at_(parameters.size() + 1), point_(parameters.size()) {
    order_.resize(parameters.size());
    std::iota(order_.begin(), order_.end(), 0);
    order_ = parents_first(parameters, order_);
    for (const Rule& rule : rules) {
      size_t depth = order_.size();
      while (depth > 0 && std::ranges::count(rule.uses, order_[depth - 1]) == 0) --depth;
      rules_at_[depth].push_back(&rule);
    }
  }

  // Returns false at a limit.
  bool add_points(std::vector<Point>& points, size_t depth = 0) {
    for (const Rule* rule : rules_at_[depth]) {
      if (!rule->holds(parameters_, point_)) return true;
    }
    if (depth == point_.size()) {
      points.push_back(point_);
      return points.size() <= largest_listed_grid;
    }
    const size_t index = order_[depth];
    const Parameter& parameter = parameters_[index];
    const bool has_value = is_present(parameters_, point_, index);
    const double count = has_value ? parameter.count() : 1;
    if (count > static_cast<double>(steps_left_)) return false;
    steps_left_ -= static_cast<size_t>(count);
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      point_[index] = has_value ? parameter.value_number(i) : parameter.resting_value();
      if (!add_points(points, depth + 1)) return false;
    }
    return true;
  }

 private:
  const std::vector<Parameter>& parameters_;
  std::vector<size_t> order_;
  std::vector<std::vector<const Rule*>> rules_at_;  // by depth
  Point point_;
  size_t steps_left_ = most_listing_steps;
};

}  // namespace

Space::Space(std::vector<Parameter> parameters, std::vector<Rule> rules)
    : parameters_(std::move(parameters)),
      rules_(std::move(rules)),
      switches_(find_switches(parameters_, rules_)) {
  double least_grid = 1;
  for (const Parameter& parameter : parameters_) least_grid *= parameter.condition() ? 1 : parameter.count();
  if (least_grid > (rules_.empty() ? largest_listed_grid : largest_grid_to_try)) return;
  std::vector<Point> points;
  is_listed_ = Listing(parameters_, rules_).add_points(points);
  if (!is_listed_) return;
  points_ = std::move(points);
  if (!std::ranges::is_sorted(points_)) std::ranges::sort(points_);
  shares_ = shares_of(points_, parameters_, switches_);
}

Space::Space(const std::vector<std::string>& names, const std::vector<base::Params>& rows)
    : points_(rows.size()), is_listed_(true) {
  for (const std::string& name : names) {
    std::vector<std::string> column;
    column.reserve(rows.size());
    for (const base::Params& row : rows) column.push_back(row.contains(name) ? row.at(name) : "");
    const Parameter& parameter = parameters_.emplace_back(name, column);
    for (size_t i = 0; i < rows.size(); ++i) points_[i].push_back(*parameter.read(column[i]));
  }
  std::ranges::sort(points_);
  points_.erase(std::ranges::unique(points_).begin(), points_.end());
}

bool Space::allows(const Point& point) const {
  if (is_listed_) return std::ranges::binary_search(points_, point);
  for (size_t i = 0; i < point.size(); ++i) {
    if (!parameters_[i].holds(point[i])) return false;
  }
  return settled(parameters_, point) == point && broken_rule(rules_, parameters_, point) == nullptr;
}

double Space::size() const {
  if (is_listed_) return static_cast<double>(points_.size());
  double product = 1;
  for (const Parameter& parameter : parameters_) product *= parameter.count();
  return product;
}

std::vector<Point> Space::sample_listed(size_t count, Random& random,
                                        const std::function<bool(const Point&)>& taken) const {
  std::vector<Point> found;
  const auto offer = [&](size_t index) {
    if (!taken || !taken(points_[index])) found.push_back(points_[index]);
  };
  if (shares_.empty()) {
    std::vector<uint32_t> left(points_.size());
    std::iota(left.begin(), left.end(), 0);
    for (; found.size() < count && !left.empty(); left.pop_back()) {
      std::swap(left[random() % left.size()], left.back());
      offer(left.back());
    }
    return found;
  }
  // Weighted sampling without replacement, by Efraimidis and Spirakis's keys.
  std::vector<std::pair<double, size_t>> keys(points_.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = {std::log(uniform(random)) / shares_[i], i};
  for (std::priority_queue left(std::less<>{}, std::move(keys)); found.size() < count && !left.empty();
       left.pop())
    offer(left.top().second);
  return found;
}

std::vector<Point> Space::sample(size_t count, Random& random,
                                 const std::function<bool(const Point&)>& taken) const {
  if (is_listed_) return sample_listed(count, random, taken);
  Sampler sampler(parameters_, rules_, switches_, random);
  std::vector<Point> found;
  std::set<Point> seen;
  for (int misses = 0; found.size() < count && misses < most_misses; ++misses) {
    std::optional<Point> point = sampler.draw();
    if (!point || (taken && taken(*point)) || !seen.insert(*point).second) continue;
    found.push_back(std::move(*point));
    misses = 0;
  }
  return found;
}

std::vector<Point> Space::neighbours(const Point& point, Random& random) const {
  std::vector<Point> found;
  for (size_t i = 0; i < point.size(); ++i) {
    if (!is_present(parameters_, point, i)) continue;
    for (const double value : values_near(parameters_[i], point[i], random)) {
      if (value == point[i]) continue;
      Point other = point;
      other[i] = value;
      other = settled(parameters_, std::move(other));
      if (std::ranges::count(switches_, i) > 0)
        other = Sampler(parameters_, rules_, switches_, random).mended(other, i).value_or(other);
      if (allows(other)) found.push_back(std::move(other));
    }
  }
  return found;
}

base::Params Space::params_of(const Point& point) const {
  base::Params params;
  for (size_t i = 0; i < point.size(); ++i) {
    if (is_present(parameters_, point, i)) params[parameters_[i].name()] = parameters_[i].spell(point[i]);
  }
  return params;
}

std::optional<Point> Space::point_of(const base::Params& params) const {
  Point point;
  size_t known = 0;
  for (const Parameter& parameter : parameters_) {
    const auto text = params.find(parameter.name());
    known += text == params.end() ? 0 : 1;
    point.push_back(text == params.end() ? no_value : parameter.read(text->second).value_or(no_value));
  }
  point = settled(parameters_, std::move(point));
  if (known < params.size() || std::ranges::any_of(point, [](double value) { return std::isnan(value); }))
    return std::nullopt;
  return point;
}

}  // namespace perfcast::study
