#include "study/history.h"

#include <algorithm>

#include "base/statistics.h"

namespace perfcast::study {
namespace {

std::optional<double> median_if_any(std::vector<double> values) {
  return values.empty() ? std::nullopt : std::optional(base::median(std::move(values)));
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

const Trial* History::best() const {
  const Trial* best = nullptr;
  for (const Trial& trial : trials_) {
    if (!trial.may_win()) continue;
    if (!best || (goal_.maximize ? *trial.value > *best->value : *trial.value < *best->value)) best = &trial;
  }
  return best;
}

void History::tell(const Point& point, const Outcome& outcome) {
  if (const auto found = running_.find(point); found != running_.end()) running_.erase(found);
  spent_seconds_ += outcome.spent_seconds;
  spent_core_hours_ += outcome.spent_seconds * outcome.cores / 3600;
  if (outcome.verdict == Verdict::out_of_budget) return;
  const auto [place, is_new] = places_.try_emplace(point, trials_.size());
  if (is_new) {
    trials_.emplace_back();
    seconds_.emplace_back();
    repeats_.clear();
  } else {
    repeats_.push_back(
        {place->second, outcome.order.purpose, median_if_any(outcome.values), outcome.spent_seconds});
  }
  Trial& trial = trials_[place->second];
  std::vector<double>& seconds = seconds_[place->second];
  if (is_new || !outcome.order.again) {
    trial = {.point = point,
             .params = outcome.order.params,
             .purpose = outcome.order.purpose,
             .first_values = outcome.values.size(),
             .output = outcome.output};
    seconds.clear();
  }
  trial.spent_seconds += outcome.spent_seconds;
  // Being cancelled says nothing about a configuration that has already run.
  if (!is_new && outcome.order.again && outcome.verdict == Verdict::cancelled) return;
  if (trial.ok() && outcome.verdict != Verdict::ok) {
    trial.verdict = outcome.verdict;
    trial.detail = outcome.detail;
    trial.output = outcome.output;
  }
  trial.values.insert(trial.values.end(), outcome.values.begin(), outcome.values.end());
  seconds.insert(seconds.end(), outcome.seconds.begin(), outcome.seconds.end());
  trial.seconds = trial.ok() || trial.is_lower_bound() ? median_if_any(seconds) : std::nullopt;
  trial.value = trial.ok() ? median_if_any(trial.values) : goal_.wall_time ? trial.seconds : std::nullopt;
  if (const auto limited = outcome.limited; limited && trial.within_limit) {
    trial.limited = limited;
    trial.within_limit =
        *limited >= goal_.at_least.value_or(*limited) && *limited <= goal_.at_most.value_or(*limited);
  }
}

}  // namespace perfcast::study
