#include "study/history.h"

#include <algorithm>
#include <cmath>

#include "base/statistics.h"

namespace perfcast::study {
namespace {

std::optional<double> median_if_any(std::vector<double> values) {
  return values.empty() ? std::nullopt : std::optional(base::median(std::move(values)));
}

// Weighted by their inverse variances, where `first` stands for so many probes. Probes of one job share their
// faults, so two are no surer than the better of them, and less so where they disagree.
TrialForecast pooled(const TrialForecast& first, size_t probes, const TrialForecast& second) {
  const double first_variance = std::pow(first.uncertainty(), 2) / static_cast<double>(probes);
  const double both = first_variance + std::pow(second.uncertainty(), 2);
  const double weight = both > 0 ? first_variance / both : 1;
  const TrialForecast& surer = first.uncertainty() < second.uncertainty() ? first : second;
  TrialForecast all = second;
  all.seconds = first.seconds * std::pow(second.seconds / first.seconds, weight);
  all.low = std::min({surer.low * all.seconds / surer.seconds, first.seconds, second.seconds});
  all.high = std::max({surer.high * all.seconds / surer.seconds, first.seconds, second.seconds});
  return all;
}

// Runs that the budget cut short tell something only once they have outlasted what the probes foretold. Those
// that ended then stand for the trial.
std::optional<Outcome> as_refutation(Outcome outcome, const Trial* trial) {
  if (outcome.order.closeness || trial == nullptr || !trial->awaits_whole_run() || !trial->forecast)
    return std::nullopt;
  if (!outcome.values.empty()) {
    outcome.verdict = Verdict::ok;
    outcome.seconds.resize(outcome.values.size());
  }
  const double known = std::max(trial->forecast->high, trial->seconds.value_or(0));
  return median_if_any(outcome.seconds) > known ? std::optional(outcome) : std::nullopt;
}

void take_failure(const Outcome& outcome, Trial& trial) {
  if (!trial.ok() || outcome.verdict == Verdict::ok) return;
  trial.verdict = outcome.verdict;
  trial.detail = outcome.detail;
  trial.output = outcome.output;
}

}  // namespace

const Trial* History::find(const Point& point) const {
  const auto found = places_.find(point);
  return found == places_.end() ? nullptr : &trials_[found->second];
}

size_t History::configurations() const {
  return trials_.size() +
         std::ranges::count_if(running_, [&](const Point& point) { return !places_.contains(point); });
}

size_t History::whole_trials() const { return std::ranges::count(trials_, false, &Trial::is_forecast); }

const Trial* History::best() const {
  const Trial* best = nullptr;
  for (const Trial& trial : trials_) {
    if (!trial.may_win()) continue;
    if (!best || (goal_.maximize ? *trial.value > *best->value : *trial.value < *best->value)) best = &trial;
  }
  return best;
}

History History::with_costs(const std::vector<double>& costs) const {
  History scalar = *this;
  scalar.goal_ = {.wall_time = false, .at_least = goal_.at_least, .at_most = goal_.at_most};
  for (size_t i = 0; i < trials_.size(); ++i) {
    Trial& trial = scalar.trials_[i];
    trial.value = trial.ok() ? std::optional(costs[i]) : std::nullopt;
    trial.values.assign(trial.ok() ? 1 : 0, costs[i]);
    trial.uncertainty = 0;
  }
  return scalar;
}

void History::tell(const Point& point, const Outcome& outcome) {
  if (const auto found = running_.find(point); found != running_.end()) running_.erase(found);
  spent_seconds_ += outcome.spent_seconds;
  spent_core_hours_ += outcome.spent_seconds * outcome.cores / 3600;
  if (outcome.verdict != Verdict::out_of_budget) return add(point, outcome);
  if (const auto refutation = as_refutation(outcome, find(point))) add(point, *refutation);
}

void History::add(const Point& point, const Outcome& outcome) {
  if (outcome.eta_held && eta_trust_ != EtaTrust::none)
    eta_trust_ = *outcome.eta_held ? EtaTrust::all : EtaTrust::none;
  const Order& order = outcome.order;
  const bool is_cancelled = outcome.verdict == Verdict::cancelled;
  const auto [place, is_new] = places_.try_emplace(point, trials_.size());
  if (is_new) {
    trials_.emplace_back();
    series_.emplace_back();
    repeats_.clear();
  } else {
    repeats_.push_back(
        {place->second, order.purpose, median_if_any(outcome.values), outcome.spent_seconds, is_cancelled});
  }
  Trial& trial = trials_[place->second];
  const bool is_probe = order.closeness.has_value();
  if (!is_new && is_probe && !trial.is_forecast) return;
  // Being cancelled says nothing about a configuration that has already run or been probed.
  const bool is_void = !is_new && is_cancelled && (order.again || trial.awaits_whole_run());
  if (is_new || (!order.again && !is_void)) {
    const bool follows_probes = !is_probe && trial.awaits_whole_run();
    trial = {.point = point,
             .params = order.params,
             .purpose = order.purpose,
             .first_values = outcome.values.size(),
             .output = outcome.output,
             .is_forecast = is_probe,
             .forecast = follows_probes ? trial.forecast : std::nullopt,
             .probed_seconds = follows_probes ? trial.probed_seconds : std::vector<double>()};
    series_[place->second] = {};
  }
  trial.spent_seconds += outcome.spent_seconds;
  trial.closeness = std::max(trial.closeness, order.closeness.value_or(0));
  if (is_void) return;
  is_probe ? add_probe(outcome, trial) : add_runs(outcome, trial, series_[place->second]);
}

void History::add_runs(const Outcome& outcome, Trial& trial, Series& series) const {
  take_failure(outcome, trial);
  std::ranges::copy(outcome.values, std::back_inserter(trial.values));
  std::ranges::copy(outcome.seconds, std::back_inserter(series.seconds));
  std::ranges::copy(outcome.second_values, std::back_inserter(series.second_values));
  trial.seconds = trial.ok() || trial.is_lower_bound() ? median_if_any(series.seconds) : std::nullopt;
  if (outcome.forecast && trial.seconds) {
    trial.forecast = outcome.forecast;
    trial.uncertainty = outcome.forecast->uncertainty();
  }
  trial.value = trial.ok() ? median_if_any(trial.values) : goal_.wall_time ? trial.seconds : std::nullopt;
  trial.second_value = trial.ok() ? median_if_any(series.second_values) : std::nullopt;
  note_limited(outcome, trial);
}

void History::add_probe(const Outcome& outcome, Trial& trial) const {
  std::optional<double> seconds = median_if_any(outcome.seconds);
  if (outcome.verdict == Verdict::at_least) {
    // A longer probe that saw less takes nothing back.
    if (trial.forecast && seconds <= trial.forecast->high) return;
    seconds = std::max(seconds, trial.seconds);
  }
  if (trial.verdict == Verdict::at_least) trial.verdict = Verdict::ok;
  take_failure(outcome, trial);
  trial.forecast = trial.forecast && outcome.forecast
                       ? pooled(*trial.forecast, trial.probed_seconds.size(), *outcome.forecast)
                       : outcome.forecast;
  if (outcome.forecast)
    trial.probed_seconds.push_back(outcome.forecast->seconds);
  else
    trial.probed_seconds.clear();
  if (trial.ok() && trial.forecast) seconds = trial.forecast->seconds;
  trial.seconds = trial.ok() || trial.is_lower_bound() ? seconds : std::nullopt;
  trial.uncertainty = trial.forecast && goal_.wall_time ? trial.forecast->uncertainty() : 0;
  std::ranges::copy(outcome.values, std::back_inserter(trial.values));
  trial.value = goal_.wall_time ? trial.seconds : trial.ok() ? median_if_any(trial.values) : std::nullopt;
  trial.second_value = median_if_any(outcome.second_values);
  note_limited(outcome, trial);
}

void History::note_limited(const Outcome& outcome, Trial& trial) const {
  const std::optional<double> limited = outcome.limited;
  if (!limited || !trial.within_limit) return;
  trial.limited = limited;
  trial.within_limit =
      *limited >= goal_.at_least.value_or(*limited) && *limited <= goal_.at_most.value_or(*limited);
}

}  // namespace perfcast::study
