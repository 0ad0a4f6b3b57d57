#include "models/scaling/ladders.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "base/statistics.h"
#include "models/data/domain.h"

namespace perfcast::models {
namespace {

// A size that grows with the count is rounded to a whole number, so it follows its power only this closely.
constexpr double companion_tolerance = 1.05;
// How many repeats assumed_noise counts for.
constexpr double repeats_in_assumption = 3;
// Each costs the file a few hundred bytes, and every prediction beyond the counts a look.
constexpr size_t most_ladders = 500;

const double* positive_number(const Inputs& inputs, const std::string& input) {
  const auto* number = std::get_if<double>(find_value(inputs, input));
  return number != nullptr && *number > 0 ? number : nullptr;
}

std::optional<Companion> as_companion(const std::string& input, bool is_count, const CountAxis& axis,
                                      const std::vector<Example>& examples) {
  std::map<double, double> values;  // by count
  for (const Example& example : examples) {
    const double* value = positive_number(example.question.inputs, input);
    if (value == nullptr ||
        values.try_emplace(*axis.count_in(example.question.inputs), *value).first->second != *value)
      return std::nullopt;
  }
  const auto with_exponent = [&](double exponent) {
    Companion companion{input, exponent, INFINITY, 0};
    for (const auto& [count, value] : values) {
      companion.least = std::min(companion.least, value / std::pow(count, exponent));
      companion.most = std::max(companion.most, value / std::pow(count, exponent));
    }
    return companion;
  };
  // Small counts share one node, so nodes follow no power.
  if (is_count && std::ranges::is_sorted(values, {}, [](const auto& entry) { return entry.second; }))
    return with_exponent(1);
  const Companion power = with_exponent(std::log(values.rbegin()->second / values.begin()->second) /
                                        std::log(values.rbegin()->first / values.begin()->first));
  return power.most <= power.least * companion_tolerance ? std::optional(power) : std::nullopt;
}

void add_ladders(CountAxis& axis, const std::vector<Domain>& others, const std::vector<Example>& examples) {
  std::map<Inputs, std::map<double, std::vector<double>>> logs;  // by problem and count
  for (const Example& example : examples) {
    const Inputs& inputs = example.question.inputs;
    logs[restricted(inputs, others)][*axis.count_in(inputs)].push_back(std::log(example.seconds));
  }
  double squares = repeats_in_assumption * assumed_noise * assumed_noise;
  double freedom = repeats_in_assumption;
  for (const auto& [problem, by_count] : logs) {
    Ladder ladder{problem};
    for (const auto& [count, repeats] : by_count) {
      const double middle = base::median(repeats);
      ladder.rungs.push_back({count, std::exp(middle), repeats.size()});
      for (const double one : repeats) squares += (one - middle) * (one - middle);
      freedom += static_cast<double>(repeats.size() - 1);
    }
    if (ladder.rungs.size() >= minimum_counts) axis.ladders.push_back(std::move(ladder));
  }
  axis.ladders = base::evenly_chosen(axis.ladders, most_ladders);
  axis.noise = std::sqrt(squares / freedom);
}

bool has_enough_counts(const CountAxis& axis, const std::vector<Example>& examples) {
  std::set<double> values;
  for (const Example& example : examples) {
    const double* count = axis.count_in(example.question.inputs);
    if (count == nullptr) return false;
    values.insert(*count);
  }
  return values.size() >= minimum_counts;
}

}  // namespace

const double* CountAxis::count_in(const Inputs& inputs) const { return positive_number(inputs, input); }

const Companion* CountAxis::stray_in(const Inputs& inputs) const {
  const double* count = count_in(inputs);
  for (const Companion& companion : companions) {
    if (count == nullptr || find_value(inputs, companion.input) == nullptr) continue;
    const double* value = positive_number(inputs, companion.input);
    const double ratio = value == nullptr ? 0 : *value / std::pow(*count, companion.exponent);
    if (ratio < companion.least / companion_tolerance || ratio > companion.most * companion_tolerance)
      return &companion;
  }
  return nullptr;
}

Inputs CountAxis::at_count(Inputs inputs, double count) const {
  const double ratio = count / *count_in(inputs);
  const bool go_along = stray_in(inputs) == nullptr;
  for (const Companion& companion : companions) {
    const double* value = positive_number(inputs, companion.input);
    if (go_along && value != nullptr) inputs[companion.input] = *value * std::pow(ratio, companion.exponent);
  }
  inputs[input] = count;
  return inputs;
}

const Ladder* CountAxis::ladder_of(const Inputs& inputs) const {
  if (stray_in(inputs) != nullptr) return nullptr;
  const Ladder* found = nullptr;
  for (const Ladder& ladder : ladders) {
    // Where some runs lack an input, one problem's inputs may be among another's.
    if (std::ranges::includes(inputs, ladder.problem) &&
        (!found || found->problem.size() < ladder.problem.size()))
      found = &ladder;
  }
  return found;
}

std::vector<CountAxis> find_axes(std::vector<Example> examples, const std::vector<std::string>& counts) {
  std::erase_if(examples, [](const Example& example) { return example.lower_bound || example.seconds <= 0; });
  const std::vector<Domain> domains = find_domains(examples);
  std::vector<CountAxis> axes;
  std::set<std::string> taken;
  for (const std::string& count : counts) {
    CountAxis axis{count};
    if (taken.contains(count) || !has_enough_counts(axis, examples)) continue;
    std::vector<Domain> others;
    for (const Domain& domain : domains) {
      if (domain.input == count || !domain.varies()) continue;
      const bool is_count = std::ranges::count(counts, domain.input) > 0;
      if (const auto companion = as_companion(domain.input, is_count, axis, examples)) {
        axis.companions.push_back(*companion);
        taken.insert(domain.input);
      } else {
        others.push_back(domain);
      }
    }
    add_ladders(axis, others, examples);
    axes.push_back(std::move(axis));
  }
  return axes;
}

}  // namespace perfcast::models
