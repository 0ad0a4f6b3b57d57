// The model's error as the trials grow. Now and then the real model is fitted, and each fit is judged on all
// sampled trials: by cross-validation on those that it had, and by prediction on those that came later.
#pragma once

#include <functional>

#include "active_learning/error_estimate.h"
#include "active_learning/plan.h"
#include "models/model.h"
#include "models/regression/reweighting.h"

namespace perfcast::active_learning {

struct Trainer {
  // Gives a model with a parameter part, from at least `fewest_runs` successful runs.
  std::function<models::Model(std::vector<base::Run>)> train;
  size_t fewest_runs = models::minimum_examples;
};

// The trials that a model can learn from, with what the plan measures as their seconds. Forecasts are
// corrected for their bias.
std::vector<base::Run> runs_of(const study::History& history, const Plan& plan);

class ErrorCurve {
 public:
  using Filter = std::function<bool(const study::Trial&)>;

  struct Stage {
    size_t trials = 0;
    double spent_seconds = 0;
    models::Model model;
    std::map<size_t, double> errors;  // true less predicted logarithms, by the trial's place in the history
    size_t trials_seen = 0;
    size_t whole_trials = 0;  // of `trials`, those that were no forecasts
  };

  // Keeps references to the space and the plan.
  ErrorCurve(const study::Space& space, const Plan& plan, Trainer trainer);

  // Judges the stages on new trials, and adds a stage once the trials have grown enough.
  void follow(const study::History& history);
  // Adds a stage for all the trials, unless there is one or they are too few.
  void catch_up(const study::History& history);

  const std::vector<Stage>& stages() const { return stages_; }
  std::optional<ErrorEstimate> estimate(const Stage& stage, const study::History& history,
                                        const Filter& counts) const;
  // A model of all the trials, whose stated error and intervals then allow for how those were chosen, and
  // for any being forecasts.
  models::Regression calibrated(const models::Regression& model, const study::History& history) const;

 private:
  // How the last stage's errors on the whole space compare with those on all its trials.
  models::Bias bias(const study::History& history) const;
  std::optional<double> weight_of(const study::Trial& trial, const study::History& history) const;

  const study::Space& space_;
  const Plan& plan_;
  Trainer trainer_;
  std::vector<Stage> stages_;
};

}  // namespace perfcast::active_learning
