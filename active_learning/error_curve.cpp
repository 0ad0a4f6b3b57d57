#include "active_learning/error_curve.h"

#include <algorithm>
#include <cmath>

#include "active_learning/forecast_check.h"
#include "active_learning/predictions.h"
#include "active_learning/purpose.h"

namespace perfcast::active_learning {
namespace {

using study::History;
using study::Trial;

// A fit costs about the square of its runs, so all stages together cost twice the last one.
constexpr double stage_growth = 1.4;

double relative(double log_error) { return std::abs(std::expm1(-log_error)); }

std::optional<double> corrected_measure(const Trial& trial, const Plan& plan, double bias) {
  const std::optional<double> measure = plan.measure_of(trial);
  return measure && trial.is_forecast && trial.ok() ? *measure * std::exp(bias) : measure;
}

}  // namespace

std::vector<base::Run> runs_of(const History& history, const Plan& plan) {
  std::vector<base::Run> runs;
  const double bias = check_of(history, plan).bias;
  for (const Trial& trial : history.trials()) {
    if (const std::optional<double> measure = corrected_measure(trial, plan, bias))
      runs.push_back({.status = status_of(trial.verdict), .seconds = measure, .params = trial.params});
  }
  return runs;
}

ErrorCurve::ErrorCurve(const study::Space& space, const Plan& plan, Trainer trainer)
    : space_(space), plan_(plan), trainer_(std::move(trainer)) {}

void ErrorCurve::follow(const History& history) {
  const std::vector<Trial>& trials = history.trials();
  const double bias = check_of(history, plan_).bias;
  for (Stage& stage : stages_) {
    for (; stage.trials_seen < trials.size(); ++stage.trials_seen) {
      const Trial& trial = trials[stage.trials_seen];
      if (!trial.ok() || !plan_.measure_of(trial) || !importance_weight(trial.purpose)) continue;
      const double predicted =
          predicted_seconds(stage.model.by_parameters->regression, space_, {trial.point}).front();
      stage.errors[stage.trials_seen] = std::log(*corrected_measure(trial, plan_, bias) / predicted);
    }
  }
  if (stages_.empty() ||
      static_cast<double>(trials.size()) >= stage_growth * static_cast<double>(stages_.back().trials))
    catch_up(history);
}

void ErrorCurve::catch_up(const History& history) {
  const std::vector<Trial>& trials = history.trials();
  if (!trainer_.train) return;
  if (!stages_.empty() && stages_.back().trials == trials.size()) {
    if (stages_.back().whole_trials == history.whole_trials()) return;
    stages_.pop_back();  // a whole run has replaced a forecast since
  }
  std::vector<base::Run> runs = runs_of(history, plan_);
  if (std::ranges::count(runs, base::Status::ok, &base::Run::status) <
      static_cast<ptrdiff_t>(trainer_.fewest_runs))
    return;
  Stage stage{trials.size(), history.spent_seconds(), trainer_.train(std::move(runs)), {},
              trials.size(), history.whole_trials()};
  const std::vector<std::optional<double>> errors =
      models::held_out_errors(stage.model.by_parameters->regression);
  auto error = errors.begin();
  for (size_t place = 0; place < trials.size(); ++place) {
    if (!plan_.measure_of(trials[place])) continue;
    if (trials[place].ok() && *error) stage.errors[place] = **error;
    ++error;
  }
  stages_.push_back(std::move(stage));
}

// Once a whole space has run, nothing is left that the choices could have favoured.
std::optional<double> ErrorCurve::weight_of(const Trial& trial, const History& history) const {
  const bool is_complete = space_.is_listed() && history.trials().size() >= space_.points().size() &&
                           stages_.back().trials == history.trials().size();
  return is_complete ? 1 : importance_weight(trial.purpose);
}

std::optional<ErrorEstimate> ErrorCurve::estimate(const Stage& stage, const History& history,
                                                  const Filter& counts) const {
  std::vector<WeightedError> errors;
  // An error against a forecast lacks the forecast's own.
  const double scatter = check_of(history, plan_).scatter;
  for (const auto& [place, error] : stage.errors) {
    const Trial& trial = history.trials()[place];
    if (const auto weight = weight_of(trial, history); weight && counts(trial))
      errors.push_back({std::hypot(relative(error), trial.is_forecast ? scatter : 0), *weight});
  }
  return estimate_from(errors);
}

models::Regression ErrorCurve::calibrated(const models::Regression& model, const History& history) const {
  models::Regression corrected = models::corrected_for(bias(history), model);
  if (!rests_on_forecasts(history, plan_)) return corrected;
  return allowing_for_forecasts(corrected, history, plan_);
}

models::Bias ErrorCurve::bias(const History& history) const {
  if (stages_.empty()) return {};
  const Stage& stage = stages_.back();
  std::vector<WeightedError> sampled_sizes;
  std::vector<WeightedError> all_sizes;
  for (const auto& [place, error] : stage.errors) {
    all_sizes.push_back({std::abs(error)});
    if (const auto weight = weight_of(history.trials()[place], history))
      sampled_sizes.push_back({std::abs(error), *weight});
  }
  const std::optional<ErrorEstimate> sampled = estimate(stage, history, [](const Trial&) { return true; });
  const double validated = stage.model.by_parameters->regression.error();
  if (!sampled || validated == 0) return {};
  // A few sampled trials may be lucky, so they never narrow an interval.
  return {.of_error = sampled->error / validated,
          .of_margins = std::fmax(1, estimate_from(sampled_sizes)->error / estimate_from(all_sizes)->error)};
}

}  // namespace perfcast::active_learning
