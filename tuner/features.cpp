#include "tuner/features.h"

#include <algorithm>
#include <cmath>

namespace perfcast::tuner {
namespace {

using study::Parameter;

// What is expected before any trial, for a space of typical size. The kernel is learnt from there. Two
// configurations at opposite ends of one parameter are then about half alike.
constexpr double typical_parameters = 7;
constexpr double order_effect = 1.2;
constexpr double value_effect = 0.1;  // a single value may stand out from its neighbours
constexpr double word_effect = 0.3;
constexpr double power_of_two_effect = 0.2;
// The variance of a line's rise from end to end. Lines carry what a few trials show to far-off candidates.
constexpr double line_effect = 1;
constexpr models::KernelAxis prior_effect{.stretch = 0.15};
// With more values than this, trials seldom share one, and nothing can be learnt of a single value.
constexpr double most_single_values = 64;

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::frexp(value, &exponent) == 0.5;
}

// Caches, vectors and warps favour sizes that are powers of two, or punish them.
bool mixes_powers_of_two(const Parameter& parameter) {
  if (parameter.is_word() || parameter.count() > most_single_values) return false;
  size_t powers = 0;
  for (size_t i = 0; static_cast<double>(i) < parameter.count(); ++i) {
    const double value = parameter.value_number(i);
    if (value != std::floor(value)) return false;
    powers += is_power_of_two(value) ? 1 : 0;
  }
  return powers >= 3 && static_cast<double>(powers) < parameter.count();
}

bool counts_by_ones(const Parameter& parameter) {
  const auto last = static_cast<size_t>(parameter.count()) - 1;
  return parameter.value_number(last) - parameter.value_number(0) == static_cast<double>(last);
}

}  // namespace

Features::Features(const study::Space& space, const Prior* prior) : space_(space), prior_(prior) {
  const std::vector<Parameter>& parameters = space.parameters();
  const auto varied = std::ranges::count_if(parameters, [](const Parameter& one) { return one.count() > 1; });
  // The more parameters there are, the less each can matter.
  const double share = typical_parameters / std::max(static_cast<double>(varied), typical_parameters / 2);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (parameter.count() <= 1) continue;
    columns_.push_back({i});
    if (parameter.is_word() || parameter.count() == 2) {
      axes_.push_back({.jump = word_effect * share});
    } else {
      axes_.push_back({.stretch = order_effect * std::sqrt(share),
                       .jump = parameter.count() <= most_single_values ? value_effect * share : 0});
    }
    if (!parameter.is_word() || parameter.count() == 2) axes_.back().slope = line_effect * share;
    if (mixes_powers_of_two(parameter)) {
      if (!counts_by_ones(parameter)) sizes_.push_back(i);
      columns_.push_back({i, false});
      axes_.push_back({.jump = power_of_two_effect * share});
    }
  }
  if (prior != nullptr) axes_.push_back(prior_effect);
}

size_t Features::odd_sizes(const study::Point& point) const {
  return std::ranges::count_if(sizes_, [&](size_t parameter) { return !is_power_of_two(point[parameter]); });
}

std::vector<models::FeatureRow> Features::rows_of(const std::vector<study::Point>& points) const {
  const std::vector<double> expected = prior_ != nullptr ? prior_->scores(points) : std::vector<double>();
  std::vector<models::FeatureRow> rows(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    rows[i].reserve(axes_.size());
    for (const auto& [parameter, is_position] : columns_) {
      const double value = points[i][parameter];
      // From the middle, about which the lines turn.
      rows[i].push_back(is_position ? space_.parameters()[parameter].position_of(value) - 0.5
                                    : static_cast<double>(is_power_of_two(value)));
    }
    if (prior_ != nullptr) rows[i].push_back(expected[i]);
  }
  return rows;
}

}  // namespace perfcast::tuner
