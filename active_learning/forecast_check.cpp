#include "active_learning/forecast_check.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"
#include "base/statistics.h"
#include "forecast/parameters/examples.h"
#include "models/regression/forecasts.h"
#include "models/regression/long_runs.h"
#include "study/forecasts.h"

namespace perfcast::active_learning {
namespace {

using study::History;
using study::Trial;

constexpr size_t most_checks = 3;
constexpr double forecast_confidence = 0.9;  // of a TrialForecast's interval
// A probe that saw more than this share of its job had little to foretell, so its run would prove little.
constexpr double most_share_probed = 0.5;
// Long jobs have the least sure forecasts, and one figure must hold for them too.
constexpr double uncertainty_quantile = 0.9;
// Cheap jobs need not share their bias with dear ones. With this much of it as a deviation, the time limit
// holds also where the dear ones have none.
constexpr double doubted_share_of_bias = 0.5;

// A check that outlasted its forecast and never ended leaves open how wrong all are. This puts limits ten
// times higher.
constexpr double open_ended_deviation = 1;

// A probe gives no interval for memory. This is the margin within which a meter reads it.
constexpr double memory_deviation = 0.05;

bool is_probed(const Trial& trial) { return trial.is_forecast && trial.ok() && trial.forecast; }

// A probe on a busy machine allows that its job may be far quicker, which is no reason for a longer limit. So
// only the upper half of its interval counts.
double deviation_of(const study::TrialForecast& forecast) {
  return std::log(forecast.high / forecast.seconds) / base::normal_margin(forecast_confidence);
}

// A run that was cut short tells something only once it has outlasted its forecast.
std::optional<double> forecast_error(const Trial& trial, const Plan& plan) {
  const std::optional<double> measure = plan.measure_of(trial);
  const std::optional<double> foretold =
      plan.of_objective ? trial.forecast->memory_bytes : trial.forecast->seconds;
  if (!measure || !(foretold > 0.0) || (trial.is_lower_bound() && measure < foretold)) return std::nullopt;
  return std::log(*measure / *foretold);
}

bool bears_out_its_forecast(const Trial& trial) {
  return trial.ok() && trial.seconds >= trial.forecast->low && trial.seconds <= trial.forecast->high;
}

bool fits_the_budget(const Trial& trial, const History& history, const study::Problem& problem,
                     const Plan& plan) {
  const double seconds = static_cast<double>(plan.runs_of_a_check) *
                         (trial.was_cut_short() ? 2 * *trial.seconds : trial.forecast->high);
  const double core_hours = seconds * (problem.cores ? problem.cores(trial.point) : 1) / 3600;
  return history.spent_seconds() + seconds <= plan.budget.seconds.value_or(HUGE_VAL) &&
         history.spent_core_hours() + core_hours <= plan.budget.core_hours.value_or(HUGE_VAL);
}

}  // namespace

bool rests_on_forecasts(const History& history, const Plan& plan) {
  return std::ranges::any_of(history.trials(),
                             [&](const Trial& trial) { return trial.is_forecast && plan.measure_of(trial); });
}

ForecastCheck check_of(const History& history, const Plan& plan) {
  ForecastCheck check;
  if (!rests_on_forecasts(history, plan)) return check;
  const bool runs_full_length = study::runs_full_length(history);
  bool has_upper_bounds = false;
  bool is_open_ended = false;
  std::vector<double> uncertainties;
  std::vector<double> errors;
  for (const Trial& trial : history.trials()) {
    if (is_probed(trial)) {
      const study::TrialForecast& forecast = *trial.forecast;
      has_upper_bounds |= forecast.may_end_sooner && !plan.of_objective;
      uncertainties.push_back(plan.of_objective                              ? memory_deviation
                              : forecast.may_end_sooner && !runs_full_length ? forecast.uncertainty()
                                                                             : deviation_of(forecast));
    }
    if (!trial.has_run_after_probe()) continue;
    const std::optional<double> error = forecast_error(trial, plan);
    if (error) errors.push_back(*error);
    is_open_ended |= error && trial.is_lower_bound() && trial.seconds > trial.forecast->high;
    if (!trial.ok() && !trial.is_lower_bound()) ++check.failed;
  }
  check.forecasts = uncertainties.size();
  check.runs = errors.size();
  check.bias = study::bias_of(errors);
  // That one job has left its loop early says nothing of when another will.
  if (has_upper_bounds) check.bias = std::max(check.bias, 0.0);
  double squares = 0;
  for (const double error : errors) {
    check.scatter += std::abs(error - check.bias) / static_cast<double>(errors.size());
    squares += std::pow(error - check.bias, 2) / static_cast<double>(errors.size());
  }
  const double own = uncertainties.empty() ? 0 : base::quantile(uncertainties, uncertainty_quantile);
  check.deviation = std::hypot(own, std::sqrt(squares), doubted_share_of_bias * check.bias);
  if (is_open_ended) check.deviation = std::hypot(check.deviation, open_ended_deviation);
  return check;
}

models::Regression allowing_for_forecasts(const models::Regression& model, const History& history,
                                          const Plan& plan) {
  const ForecastCheck check = check_of(history, plan);
  std::vector<models::Example> bounds;
  std::vector<models::Example> unsure;
  for (const Trial& trial : history.trials()) {
    if (plan.of_objective || !plan.measure_of(trial)) continue;
    const models::Question question{forecast::inputs_from(trial.params)};
    if (trial.verdict == study::Verdict::at_least || (trial.has_run_after_probe() && trial.is_lower_bound()))
      bounds.push_back({question, *trial.seconds, true});
    // The deviation covers the others. No limit for these may lie within their own interval.
    if (is_probed(trial) && deviation_of(*trial.forecast) > check.deviation)
      unsure.push_back({question, trial.forecast->high * std::exp(std::max(check.bias, 0.0))});
  }
  return models::resting_on_forecasts(models::with_later_runs(model, unsure), check.deviation, bounds);
}

const Trial* next_check(const History& history, const study::Problem& problem, const Plan& plan) {
  if (plan.runs_of_a_check == 0 || std::ranges::any_of(history.repeats(), &study::Repeat::was_cancelled))
    return nullptr;
  const auto rank = [](const Trial& trial) {
    return std::pair(trial.spent_seconds > most_share_probed * *trial.seconds, *trial.seconds);
  };
  const Trial* cheapest = nullptr;
  size_t checks = 0;
  double checking_seconds = 0;
  bool is_in_doubt = false;
  for (const Trial& trial : history.trials()) {
    if (history.running().contains(trial.point)) return nullptr;
    if (trial.was_cut_short() && history.running().empty() && fits_the_budget(trial, history, problem, plan))
      return &trial;
    if (trial.has_run_after_probe()) {
      ++checks;
      checking_seconds += trial.spent_seconds;
      is_in_doubt = is_in_doubt || !bears_out_its_forecast(trial);
    }
    if (!is_probed(trial) || (cheapest != nullptr && rank(trial) >= rank(*cheapest))) continue;
    if (fits_the_budget(trial, history, problem, plan)) cheapest = &trial;
  }
  // While the forecasts hold, another check is not worth more than all the probes took.
  const bool is_worth_it = is_in_doubt || checking_seconds <= history.spent_seconds() - checking_seconds;
  return checks < most_checks && is_worth_it ? cheapest : nullptr;
}

}  // namespace perfcast::active_learning
