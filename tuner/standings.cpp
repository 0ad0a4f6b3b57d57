#include "tuner/standings.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/normal.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Trial;

// Whether its value says anything of the objective. A failure's never does, however fast it was.
bool is_measured(const Trial& trial) { return trial.value && (trial.ok() || trial.is_lower_bound()); }

bool has_eta(const Trial& trial) { return trial.verdict == study::Verdict::stopped && trial.forecast; }

double placed_value(const Trial& trial) { return has_eta(trial) ? trial.forecast->seconds : *trial.value; }

}  // namespace

CostScale::CostScale(const History& history) : sign_(history.goal().maximize ? -1 : 1) {
  for (const Trial& trial : history.trials()) {
    is_relative_ &= trial.value.value_or(1) > 0;
    is_relative_ &= std::ranges::all_of(trial.values, [](double value) { return value > 0; });
  }
}

double CostScale::cost_of(double value) const { return sign_ * (is_relative_ ? std::log(value) : value); }

std::vector<double> standings(const History& history) {
  const std::vector<Trial>& trials = history.trials();
  const CostScale scale(history);
  // By cost, and at one cost the finished ones first. A bound says nothing of a value that is to be large.
  std::map<std::pair<double, bool>, std::vector<size_t>> ties;
  size_t waiting = 0;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (!is_measured(trials[i]) || (history.goal().maximize && !trials[i].ok())) continue;
    const Trial& trial = trials[i];
    ties[{scale.cost_of(placed_value(trial)), !trial.ok() && !has_eta(trial)}].push_back(i);
    ++waiting;
  }

  // Kaplan and Meier's estimate of the share of trials that cost less.
  const double measured_share = static_cast<double>(waiting) / static_cast<double>(trials.size());
  std::vector<double> places(trials.size(), (1 + measured_share) / 2);
  double below = 0;
  for (const auto& [key, tied] : ties) {
    const bool stopped = key.second;
    const double rest = measured_share - below;
    const double share =
        stopped ? rest : rest * static_cast<double>(tied.size()) / static_cast<double>(waiting);
    for (const size_t i : tied) places[i] = below + share / 2;
    if (!stopped) below += share;
    waiting -= tied.size();
  }
  std::ranges::transform(places, places.begin(), base::normal_quantile);
  return places;
}

std::vector<double> standing_variances(const History& history) {
  const std::vector<Trial>& trials = history.trials();
  const auto is_placed = [](const Trial& trial) {
    return is_measured(trial) && (trial.ok() || has_eta(trial));
  };
  const std::vector<double> standing = standings(history);
  std::map<double, double> by_value;
  for (size_t i = 0; i < trials.size(); ++i) {
    if (is_placed(trials[i])) by_value[placed_value(trials[i])] = standing[i];
  }
  const auto standing_at = [&](double value) {
    const auto above = by_value.lower_bound(value);
    if (above == by_value.begin()) return above->second;
    const auto below = std::prev(above);
    if (above == by_value.end()) return below->second;
    return std::lerp(below->second, above->second, (value - below->first) / (above->first - below->first));
  };
  std::vector<double> variances(trials.size());
  for (size_t i = 0; i < trials.size(); ++i) {
    if (!is_placed(trials[i]) || trials[i].uncertainty == 0) continue;
    for (const double error : {-trials[i].uncertainty, trials[i].uncertainty})
      variances[i] += std::pow(standing_at(placed_value(trials[i]) * std::exp(error)) - standing[i], 2) / 2;
  }
  return variances;
}

std::vector<double> costs(const History& history) {
  const CostScale scale(history);
  std::optional<double> highest;
  for (const Trial& trial : history.trials()) {
    if (is_measured(trial)) highest = std::max(highest.value_or(-HUGE_VAL), scale.cost_of(*trial.value));
  }
  std::vector<double> all;
  for (const Trial& trial : history.trials())
    all.push_back(is_measured(trial) ? scale.cost_of(*trial.value) : highest.value_or(0));
  return all;
}

std::vector<study::Point> points_of(const History& history) {
  std::vector<study::Point> points;
  points.reserve(history.trials().size());
  for (const Trial& trial : history.trials()) points.push_back(trial.point);
  return points;
}

std::vector<const Trial*> leaders(const History& history) {
  std::vector<const Trial*> order;
  for (const Trial& trial : history.trials()) {
    if (trial.may_win()) order.push_back(&trial);
  }
  const double sign = history.goal().maximize ? -1 : 1;
  std::ranges::stable_sort(order, {}, [&](const Trial* trial) { return sign * *trial->value; });
  return order;
}

}  // namespace perfcast::tuner
