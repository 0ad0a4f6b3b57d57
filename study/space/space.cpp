#include "study/space/space.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace perfcast::study {
namespace {

// Listing gives up after this many values, which take a few tenths of a second.
constexpr size_t most_listing_steps = 2'000'000;
constexpr double largest_grid_to_try = 1e9;
// Plain draws are fair, and nearly always succeed where the rules leave a tenth of the grid.
constexpr int plain_draws = 40;
// After them, a broken rule is mended by trying values of one of its parameters, which finds a * b == 4096.
constexpr int most_repairs = 40;
constexpr size_t values_in_a_repair = 1024;
// Sampling ends after this many draws in a row that found nothing new.
constexpr int most_misses = 200;
constexpr double short_list = 16;
// Of a parameter's range: the sizes of the steps to its neighbours, each taken up and down.
constexpr double neighbour_steps[] = {0.01, 0.03, 0.1, 0.3};

double uniform(Random& random) { return std::uniform_real_distribution<>()(random); }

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

}  // namespace

Space::Space(std::vector<Parameter> parameters, std::vector<Rule> rules)
    : parameters_(std::move(parameters)), rules_(std::move(rules)) {
  if (size() > (rules_.empty() ? largest_listed_grid : largest_grid_to_try)) return;
  Point point(parameters_.size());
  size_t steps_left = most_listing_steps;
  is_listed_ = list_from(point, 0, steps_left);
  if (!is_listed_) points_ = std::vector<Point>();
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

// A rule is tried as soon as its parameters have values. Returns false at a limit.
bool Space::list_from(Point& point, size_t depth, size_t& steps_left) {
  for (const Rule& rule : rules_) {
    const size_t needed = rule.uses.empty() ? 0 : std::ranges::max(rule.uses) + 1;
    if (needed == depth && !rule.holds(parameters_, point)) return true;
  }
  if (depth == point.size()) {
    points_.push_back(point);
    return points_.size() <= largest_listed_grid;
  }
  const auto count = static_cast<size_t>(parameters_[depth].count());
  for (size_t i = 0; i < count; ++i) {
    point[depth] = parameters_[depth].value_number(i);
    if (steps_left == 0) return false;
    --steps_left;
    if (!list_from(point, depth + 1, steps_left)) return false;
  }
  return true;
}

const Rule* Space::broken_rule(const Point& point) const {
  const auto found =
      std::ranges::find_if(rules_, [&](const Rule& rule) { return !rule.holds(parameters_, point); });
  return found == rules_.end() ? nullptr : &*found;
}

bool Space::allows(const Point& point) const {
  if (is_listed_) return std::ranges::binary_search(points_, point);
  for (size_t i = 0; i < point.size(); ++i) {
    if (!parameters_[i].holds(point[i])) return false;
  }
  return broken_rule(point) == nullptr;
}

double Space::size() const {
  if (is_listed_) return static_cast<double>(points_.size());
  double product = 1;
  for (const Parameter& parameter : parameters_) product *= parameter.count();
  return product;
}

std::optional<Point> Space::draw(Random& random) const {
  Point point(parameters_.size());
  for (int attempt = 0; attempt < plain_draws; ++attempt) {
    for (size_t i = 0; i < point.size(); ++i) point[i] = parameters_[i].value_at(uniform(random));
    if (!broken_rule(point)) return point;
  }
  for (int repair = 0; repair < most_repairs; ++repair) {
    const Rule* rule = broken_rule(point);
    if (!rule) return point;
    if (rule->uses.empty()) break;
    const size_t changed = rule->uses[random() % rule->uses.size()];
    const double tries = std::min(parameters_[changed].count(), double{values_in_a_repair});
    const double first = uniform(random);
    // The last try comes back to the first, which is a random value.
    for (size_t i = 0; i <= static_cast<size_t>(tries); ++i) {
      point[changed] = parameters_[changed].value_at(std::fmod(first + static_cast<double>(i) / tries, 1));
      if (rule->holds(parameters_, point)) break;
    }
  }
  return std::nullopt;
}

std::vector<Point> Space::sample(size_t count, Random& random,
                                 const std::function<bool(const Point&)>& taken) const {
  std::vector<Point> found;
  if (is_listed_) {
    std::vector<uint32_t> left(points_.size());
    std::iota(left.begin(), left.end(), 0);
    for (; found.size() < count && !left.empty(); left.pop_back()) {
      std::swap(left[random() % left.size()], left.back());
      if (!taken || !taken(points_[left.back()])) found.push_back(points_[left.back()]);
    }
    return found;
  }
  std::set<Point> seen;
  for (int misses = 0; found.size() < count && misses < most_misses; ++misses) {
    std::optional<Point> point = draw(random);
    if (!point || (taken && taken(*point)) || !seen.insert(*point).second) continue;
    found.push_back(std::move(*point));
    misses = 0;
  }
  return found;
}

std::vector<Point> Space::neighbours(const Point& point, Random& random) const {
  std::vector<Point> found;
  for (size_t i = 0; i < point.size(); ++i) {
    Point other = point;
    for (const double value : values_near(parameters_[i], point[i], random)) {
      other[i] = value;
      if (value != point[i] && allows(other)) found.push_back(other);
    }
  }
  return found;
}

base::Params Space::params_of(const Point& point) const {
  base::Params params;
  for (size_t i = 0; i < point.size(); ++i) params[parameters_[i].name()] = parameters_[i].spell(point[i]);
  return params;
}

std::optional<Point> Space::point_of(const base::Params& params) const {
  if (params.size() != parameters_.size()) return std::nullopt;
  Point point;
  for (const Parameter& parameter : parameters_) {
    const auto text = params.find(parameter.name());
    const auto value = text == params.end() ? std::nullopt : parameter.read(text->second);
    if (!value) return std::nullopt;
    point.push_back(*value);
  }
  return point;
}

}  // namespace perfcast::study
