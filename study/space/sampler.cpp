#include "study/space/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfcast::study {
namespace {

// Plain draws are uniform, and nearly always succeed where the rules leave a tenth of the grid.
constexpr int plain_draws = 40;
// Together a few milliseconds, in which a * b == 4096 is met about every second time.
constexpr size_t values_tried = 24;
constexpr int dead_ends_in_a_draw = 200;
// A neighbour is not worth a long search.
constexpr int dead_ends_in_mending = 4;

bool is_in(const std::vector<size_t>& indices, size_t index) {
  return std::ranges::find(indices, index) != indices.end();
}

bool depends_on(const Parameter& parameter, size_t index) {
  const std::optional<Condition>& condition = parameter.condition();
  return condition && is_in(condition->uses, index);
}

}  // namespace

std::optional<Point> Sampler::plain_draw() {
  Point point(parameters_.size());
  for (int attempt = 0; attempt < plain_draws; ++attempt) {
    for (size_t i = 0; i < point.size(); ++i) point[i] = parameters_[i].value_at(uniform(random_));
    point = settled(parameters_, std::move(point));
    if (!broken_rule(rules_, parameters_, point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> Sampler::draw() {
  if (switches_.empty() && std::ranges::all_of(rules_, [](const Rule& rule) { return rule.tests.empty(); })) {
    if (std::optional<Point> point = plain_draw()) return point;
  }
  while (true) {
    Point point(parameters_.size(), no_value);
    if (broken_rule(rules_, parameters_, point) || !complete(point, switches_, true, dead_ends_in_a_draw))
      return std::nullopt;
    Point branch;
    for (const size_t index : switches_) branch.push_back(point[index]);
    // A branch that may be empty is tried ever more seldom, as each try of it takes longest.
    size_t& failures = failures_[branch];
    if (random_() % (1 + failures) != 0) continue;
    const bool is_found = complete(point, all_but(switches_), false, dead_ends_in_a_draw);
    failures = is_found ? 0 : failures + 1;
    return is_found ? std::optional(std::move(point)) : std::nullopt;
  }
}

std::optional<Point> Sampler::mended(Point point, size_t held) {
  const std::vector<size_t> free = all_but(parents_first(parameters_, {held}));
  for (const Rule& rule : rules_) {
    if (rule.holds(parameters_, point)) continue;
    for (const size_t index : rule.uses) take_back(point, index, free);
  }
  return complete(point, free, false, dead_ends_in_mending) ? std::optional(std::move(point)) : std::nullopt;
}

std::vector<size_t> Sampler::all_but(const std::vector<size_t>& held) const {
  std::vector<size_t> free(parameters_.size());
  std::iota(free.begin(), free.end(), 0);
  std::erase_if(free, [&](size_t index) { return is_in(held, index); });
  return free;
}

bool Sampler::complete(Point& point, std::vector<size_t> free, bool in_order, int most_dead_ends) {
  for (int dead_ends = 0; dead_ends < most_dead_ends; ++dead_ends) {
    // The last parameter of a rule has the least freedom, so none is always last.
    if (!in_order) std::ranges::shuffle(free, random_);
    const Rule* broken = nullptr;
    for (size_t i = 0; i < free.size() && !broken; ++i) broken = choose(point, free[i]);
    if (!broken) return true;
    for (const size_t index : broken->uses) take_back(point, index, free);
  }
  return false;
}

// Gives the parameter a value, if it has none. Returns a rule that stands in the way, or null.
const Rule* Sampler::choose(Point& point, size_t index) {
  if (!std::isnan(point[index])) return nullptr;
  const Parameter& parameter = parameters_[index];
  if (const std::optional<Condition>& condition = parameter.condition()) {
    for (const size_t parent : condition->uses) {
      if (const Rule* broken = choose(point, parent)) return broken;
    }
  }
  const Rule* broken = nullptr;
  const auto fits = [&](double value) {
    point[index] = value;
    const auto found = std::ranges::find_if(
        rules_, [&](const Rule& rule) { return is_in(rule.uses, index) && !rule.holds(parameters_, point); });
    if (found != rules_.end()) broken = &*found;
    return found == rules_.end();
  };
  if (!is_present(parameters_, point, index)) return fits(parameter.resting_value()) ? nullptr : broken;
  const double count = parameter.count();
  for (size_t tried = 0; tried < values_tried && static_cast<double>(tried) < count; ++tried) {
    if (fits(parameter.value_at(uniform(random_)))) return nullptr;
  }
  return std::ranges::any_of(special_values(point, index), fits) ? nullptr : broken;
}

// All of a few values. Of many, those that the rules single out, and the ends.
std::vector<double> Sampler::special_values(const Point& point, size_t index) {
  const Parameter& parameter = parameters_[index];
  std::vector<double> values;
  if (const double count = parameter.count(); count <= values_tried || parameter.is_word()) {
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) values.push_back(parameter.value_number(i));
  } else {
    values = {0, parameter.value_at(0), parameter.value_at(1)};
    for (const Rule& rule : rules_) {
      if (rule.solutions && is_in(rule.uses, index))
        std::ranges::copy(rule.solutions(parameters_, point, index), std::back_inserter(values));
    }
    std::erase_if(values, [&](double value) { return !parameter.holds(value); });
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
  }
  std::ranges::shuffle(values, random_);
  return values;
}

// With it go the parameters that decide whether it is present, and those for which it decides that.
void Sampler::take_back(Point& point, size_t index, const std::vector<size_t>& free) const {
  if (std::isnan(point[index]) || !is_in(free, index)) return;
  point[index] = no_value;
  for (const size_t other : free) {
    if (depends_on(parameters_[other], index) || depends_on(parameters_[index], other))
      take_back(point, other, free);
  }
}

}  // namespace perfcast::study
