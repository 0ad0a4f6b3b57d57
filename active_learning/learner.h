// The strategy that runs what teaches a model most for its cost. Between those runs it samples a few at
// random, on which the model's error is judged.
#pragma once

#include "active_learning/acquisition.h"
#include "active_learning/error_curve.h"

namespace perfcast::active_learning {

class Learner : public study::Strategy {
 public:
  enum class Ending {
    budget,   // it was not asked again
    target,   // the error is confirmed
    stalled,  // the error has stopped falling, short of the target
    space,    // no configuration is left
  };

  // Keeps a reference to the problem. Without a trainer it knows no error, and so stops at no target.
  Learner(const study::Problem& problem, Plan plan, Trainer trainer = {});
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  std::optional<study::Request> ask(const study::History& history) override;
  // After the loop: brings the curve up to the last trial.
  Ending finish(const study::History& history);

  // The probed trial that will be run whole next, if a limit is near or the checks have begun.
  const study::Trial* due_check(const study::History& history) const;

  const ErrorCurve& curve() const { return curve_; }
  // On the part aimed at.
  std::optional<ErrorEstimate> estimate(const ErrorCurve::Stage& stage, const study::History& history) const;
  std::optional<ErrorEstimate> latest_estimate(const study::History& history) const;

 private:
  std::optional<study::Request> next_trial(const study::History& history);
  bool is_confirmed(const study::History& history) const;
  bool has_stalled(const study::History& history) const;
  bool owes_sampled_trial(const study::History& history) const;
  std::optional<double> cutoff_for(const ProposedRun& proposal, const study::History& history) const;

  const study::Problem& problem_;
  Plan plan_;
  Acquisition acquisition_;
  ErrorCurve curve_;
  std::set<study::Point> drawn_;  // the history does not say why a trial is running
  Ending ending_ = Ending::budget;
};

// How many runs to make where the user sets no limit.
size_t default_runs(const study::Space& space);

}  // namespace perfcast::active_learning
