#include "study/space/branches.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>

namespace perfcast::study {
namespace {

std::vector<size_t> all_places(const std::vector<Point>& points) {
  std::vector<size_t> places(points.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

// Scales the shares of a branch's points, so that they add up to the branch's.
void divide_share(double share, const std::vector<size_t>& places, const std::vector<Point>& points,
                  std::span<const size_t> switches, std::vector<double>& shares) {
  if (switches.empty()) {
    double sum = 0;
    for (const size_t place : places) sum += shares[place];
    for (const size_t place : places) shares[place] *= share / sum;
    return;
  }
  std::map<double, std::vector<size_t>> parts;
  for (const size_t place : places) parts[points[place][switches.front()]].push_back(place);
  for (const auto& [value, part] : parts)
    divide_share(share / static_cast<double>(parts.size()), part, points, switches.subspan(1), shares);
}

}  // namespace

std::vector<size_t> find_switches(const std::vector<Parameter>& parameters, const std::vector<Rule>& rules) {
  std::set<size_t> tested;
  for (const Rule& rule : rules) tested.insert(rule.tests.begin(), rule.tests.end());
  for (const Parameter& parameter : parameters) {
    if (const auto& condition = parameter.condition())
      tested.insert(condition->uses.begin(), condition->uses.end());
  }
  const auto is_word = [&](size_t index) { return parameters[index].is_word(); };
  std::vector<size_t> switches;
  std::ranges::copy_if(tested, std::back_inserter(switches), [&](size_t index) {
    return std::ranges::all_of(parents_first(parameters, {index}), [&](size_t one) {
      return is_word(one) || parameters[one].count() <= short_list;
    });
  });
  // A word is more often the choice, and a number the setting that goes with it.
  std::ranges::stable_partition(switches, is_word);
  return parents_first(parameters, switches);
}

std::vector<double> shares_of(const std::vector<Point>& points, const std::vector<Parameter>& parameters,
                              const std::vector<size_t>& switches) {
  const auto is_conditional = [](const Parameter& parameter) { return parameter.condition().has_value(); };
  if (switches.empty() && std::ranges::none_of(parameters, is_conditional)) return {};
  std::vector<double> shares(points.size(), 1);
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!is_conditional(parameters[i])) continue;
    const double count = parameters[i].count();
    for (size_t place = 0; place < points.size(); ++place) {
      if (is_present(parameters, points[place], i)) shares[place] /= count;
    }
  }
  divide_share(1, all_places(points), points, switches, shares);
  return shares;
}

std::vector<size_t> in_neglected_branch(const std::vector<Point>& candidates, const std::vector<Point>& tried,
                                        const std::vector<size_t>& switches) {
  std::vector<size_t> places = all_places(candidates);
  if (places.empty()) return places;
  std::vector<size_t> peers = all_places(tried);
  for (const size_t index : switches) {
    std::map<double, size_t> trials;
    for (const size_t peer : peers) ++trials[tried[peer][index]];
    const size_t first =
        std::ranges::min(places, {}, [&](size_t place) { return trials[candidates[place][index]]; });
    const double value = candidates[first][index];
    std::erase_if(places, [&](size_t place) { return candidates[place][index] != value; });
    std::erase_if(peers, [&](size_t peer) { return tried[peer][index] != value; });
  }
  return places;
}

}  // namespace perfcast::study
