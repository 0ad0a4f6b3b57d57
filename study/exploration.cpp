#include "study/exploration.h"

#include <algorithm>
#include <cmath>

namespace perfcast::study {
namespace {

// Enough that the nearest is a fair match for the best trial, and few enough that it is not always its twin.
constexpr size_t owed_candidates = 64;

// Pairs of a switch and its value.
std::set<std::pair<size_t, double>> values_behind(const Space& space, const History& history) {
  std::set<std::pair<size_t, double>> behind;
  for (const size_t index : space.switches()) {
    std::multiset<double> tried;
    const auto note = [&](const Point& point) {
      if (is_present(space.parameters(), point, index)) tried.insert(point[index]);
    };
    for (const Trial& trial : history.trials()) note(trial.point);
    for (const Point& point : history.running()) note(point);
    const Parameter& parameter = space.parameters()[index];
    const double owed = std::sqrt(tried.size()) - parameter.count() / 2;
    for (size_t i = 0; static_cast<double>(i) < parameter.count(); ++i) {
      const double value = parameter.value_number(i);
      if (static_cast<double>(tried.count(value)) < owed) behind.emplace(index, value);
    }
  }
  return behind;
}

double distance_between(const Space& space, const Point& a, const Point& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const Parameter& parameter = space.parameters()[i];
    if (!is_present(space.parameters(), a, i) || !is_present(space.parameters(), b, i)) continue;
    sum += parameter.is_word() ? a[i] != b[i]
                               : std::abs(parameter.position_of(a[i]) - parameter.position_of(b[i]));
  }
  return sum;
}

}  // namespace

std::vector<size_t> in_owed_branches(const std::vector<Point>& candidates, const Space& space,
                                     const History& history) {
  const auto behind = values_behind(space, history);
  std::vector<size_t> places;
  for (size_t place = 0; place < candidates.size(); ++place) {
    const Point& point = candidates[place];
    const auto has_value = [&](const auto& owed) {
      return point[owed.first] == owed.second && is_present(space.parameters(), point, owed.first);
    };
    if (std::ranges::any_of(behind, has_value) && !history.has(point)) places.push_back(place);
  }
  return places;
}

std::optional<Point> point_owed_to_a_branch(const Space& space, const History& history, Random& random) {
  if (values_behind(space, history).empty()) return std::nullopt;
  const std::vector<Point> candidates =
      space.sample(owed_candidates, random, [&](const Point& point) { return history.has(point); });
  const std::vector<size_t> owed = in_owed_branches(candidates, space, history);
  if (owed.empty()) return std::nullopt;
  const Trial* best = history.best();
  return candidates[std::ranges::min(owed, {}, [&](size_t place) {
    return best ? distance_between(space, candidates[place], best->point) : 0;
  })];
}

}  // namespace perfcast::study
