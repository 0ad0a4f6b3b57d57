#include "active_learning/learner.h"

#include <algorithm>
#include <cmath>

#include "active_learning/forecast_check.h"
#include "active_learning/purpose.h"

namespace perfcast::active_learning {
namespace {

using study::History;
using study::Trial;

// A sampled trial teaches less and costs more than a chosen one, so it is rationed both ways.
struct Ration {
  double of_runs = 0;
  double of_time = 0;
};
constexpr Ration to_show_error = {1.0 / 5, 1.0 / 4};
constexpr Ration to_stop_at_error = {1.0 / 3, 1.0 / 2};
// Only some of the draws for a part of the space turn out to lie in it.
constexpr double more_for_a_part = 1.5;
// The first runs are chosen, from the middle of the space: a blind draw might take the whole budget.
constexpr size_t first_chosen = 3;
constexpr size_t first_sampled = 3;

// Without a budget, a target below the noise would never end the study.
constexpr size_t fewest_to_stall = 200;
constexpr size_t stalling_growth = 2;
constexpr double least_progress = 0.05;

// A run is stopped when it takes this many times what was expected, and longer than any before it.
constexpr double runaway_factor = 20;
constexpr double shortest_runaway_seconds = 60;
// No run may take more than this share of its slot's budget, or one blind pick would end the study.
constexpr double largest_budget_share = 0.5;

// Forecasts are checked late, when the cheapest trials are known, but while the budget still has room.
constexpr double share_before_checks = 0.5;

constexpr size_t runs_per_parameter = 10;
constexpr size_t fewest_default_runs = 30;
constexpr size_t most_default_runs = 100;

}  // namespace

Learner::Learner(const study::Problem& problem, Plan plan, Trainer trainer)
    : problem_(problem),
      plan_(std::move(plan)),
      acquisition_(problem, plan_),
      curve_(problem.space, plan_, std::move(trainer)) {}

std::optional<study::Request> Learner::ask(const History& history) {
  acquisition_.follow(history);
  curve_.follow(history);
  const Trial* check = due_check(history);
  if (check == nullptr) {
    if (std::optional<study::Request> request = next_trial(history)) return request;
    check = next_check(history, problem_, plan_);
  }
  if (check == nullptr) return std::nullopt;
  return study::Request{.point = check->point, .purpose = check->purpose, .whole = true};
}

const Trial* Learner::due_check(const History& history) const {
  const study::Budget& budget = plan_.budget;
  const bool is_late =
      history.trials().size() >= budget.runs.value_or(SIZE_MAX) ||
      history.spent_seconds() >= share_before_checks * budget.seconds.value_or(HUGE_VAL) ||
      history.spent_core_hours() >= share_before_checks * budget.core_hours.value_or(HUGE_VAL);
  // One check alone may leave too much doubt for a target, which no further probe would lift.
  const ForecastCheck so_far = check_of(history, plan_);
  return is_late || so_far.runs + so_far.failed > 0 ? next_check(history, problem_, plan_) : nullptr;
}

std::optional<study::Request> Learner::next_trial(const History& history) {
  if (is_confirmed(history)) {
    // The model that is left must pass too, and it learns from every trial.
    if (!history.running().empty()) return std::nullopt;
    curve_.catch_up(history);
    if (is_confirmed(history)) return std::nullopt;
  }
  if (has_stalled(history)) {
    ending_ = Ending::stalled;
    return std::nullopt;
  }
  const double affordable =
      (plan_.budget.seconds.value_or(INFINITY) - history.spent_seconds()) / static_cast<double>(plan_.slots);
  const std::optional<ProposedRun> drawn =
      owes_sampled_trial(history) ? acquisition_.draw(history) : std::nullopt;
  if (drawn && drawn->seconds <= affordable) {
    drawn_.insert(drawn->point);
    return study::Request{drawn->point, sampled_purpose(drawn->weight), false, cutoff_for(*drawn, history)};
  }
  const std::optional<ProposedRun> best = acquisition_.best(history, affordable);
  ending_ = best ? Ending::budget : Ending::space;
  if (!best) return std::nullopt;
  return study::Request{best->point, chosen_purpose, false, cutoff_for(*best, history)};
}

Learner::Ending Learner::finish(const History& history) {
  acquisition_.follow(history);
  curve_.catch_up(history);
  curve_.follow(history);
  return is_confirmed(history) ? Ending::target : ending_;
}

std::optional<ErrorEstimate> Learner::estimate(const ErrorCurve::Stage& stage, const History& history) const {
  return curve_.estimate(stage, history, [&](const Trial& trial) { return acquisition_.is_in_aim(trial); });
}

std::optional<ErrorEstimate> Learner::latest_estimate(const History& history) const {
  return curve_.stages().empty() ? std::nullopt : estimate(curve_.stages().back(), history);
}

bool Learner::is_confirmed(const History& history) const {
  const std::optional<ErrorEstimate> latest = latest_estimate(history);
  return plan_.target_error && latest && latest->confirms(*plan_.target_error);
}

bool Learner::has_stalled(const History& history) const {
  const study::Budget& budget = plan_.budget;
  const std::vector<ErrorCurve::Stage>& stages = curve_.stages();
  if (!plan_.target_error || budget.runs || budget.seconds || budget.core_hours) return false;
  const std::optional<ErrorEstimate> latest = latest_estimate(history);
  if (!latest) return history.trials().size() >= fewest_to_stall;
  if (stages.back().trials < fewest_to_stall || latest->error <= *plan_.target_error) return false;
  const auto earlier = std::find_if(stages.rbegin(), stages.rend(), [&](const ErrorCurve::Stage& stage) {
    return stage.trials * stalling_growth <= stages.back().trials;
  });
  const auto then = earlier == stages.rend() ? std::nullopt : estimate(*earlier, history);
  return then && latest->error > (1 - least_progress) * then->error;
}

bool Learner::owes_sampled_trial(const History& history) const {
  if (history.configurations() < first_chosen) return false;
  const std::optional<ErrorEstimate> latest = latest_estimate(history);
  // Only more sampled trials can confirm it, and they teach as well.
  if (latest && latest->error <= plan_.target_error) return true;

  auto runs = static_cast<double>(std::ranges::count_if(
      history.running(), [&](const study::Point& point) { return drawn_.contains(point); }));
  double seconds = 0;
  for (const Trial& trial : history.trials()) {
    if (!importance_weight(trial.purpose)) continue;
    ++runs;
    if (trial.is_forecast == history.by_probes()) seconds += trial.spent_seconds;
  }
  if (runs < first_sampled) return true;
  const Ration ration = plan_.target_error ? to_stop_at_error : to_show_error;
  const double more = plan_.aim.part == Aim::Part::fast ? more_for_a_part : 1;
  return runs < more * ration.of_runs * static_cast<double>(history.configurations()) &&
         seconds <= more * ration.of_time * history.spent_seconds();
}

std::optional<double> Learner::cutoff_for(const ProposedRun& proposal, const History& history) const {
  if (!plan_.may_stop_runs || history.by_probes()) return std::nullopt;
  std::optional<double> cutoff;
  if (history.trials().size() >= models::minimum_examples) {
    cutoff = std::max(shortest_runaway_seconds, runaway_factor * proposal.seconds);
    for (const Trial& trial : history.trials()) cutoff = std::max(*cutoff, trial.spent_seconds);
  }
  if (!plan_.budget.seconds) return cutoff;
  return std::min(cutoff.value_or(INFINITY),
                  largest_budget_share * *plan_.budget.seconds / static_cast<double>(plan_.slots));
}

size_t default_runs(const study::Space& space) {
  const auto varying = static_cast<size_t>(
      std::ranges::count_if(space.parameters(), [](const study::Parameter& one) { return one.count() > 1; }));
  return std::clamp(runs_per_parameter * varying, fewest_default_runs, most_default_runs);
}

}  // namespace perfcast::active_learning
