// The acquisition function: what each trial not yet run would teach, cost and risk. It is the reduction in
// variance (Cohn, 1996) for each second, weighted by density (Settles and Craven, 2008).
#pragma once

#include "active_learning/emulator.h"
#include "active_learning/plan.h"
#include "active_learning/pool.h"

namespace perfcast::active_learning {

struct ProposedRun {
  study::Point point;
  double seconds = 0;  // that it is expected to take from the budget
  double weight = 0;   // of a sampled trial
};

class Acquisition {
 public:
  // Keeps references to both.
  Acquisition(const study::Problem& problem, const Plan& plan);

  // Call it before the others.
  void follow(const study::History& history);

  // The run that teaches most for its cost, among those within so many seconds if there are any.
  // Both give nothing once the space is used up.
  std::optional<ProposedRun> best(const study::History& history, double affordable_seconds) const;
  // A run sampled at random, mostly from the part aimed at.
  std::optional<ProposedRun> draw(const study::History& history);

  // Whether the trial, with what it measured, lies in the part on which the error is judged.
  bool is_in_aim(const study::Trial& trial) const;

 private:
  void survey(const study::History& history);
  void find_median(const std::vector<study::Trial>& trials);
  std::optional<double> emulated_measure(const study::Trial& trial) const;
  void find_aimed_part();
  std::vector<size_t> pick_targets();
  void focus(const std::vector<models::FeatureRow>& sites);
  void appraise();
  double closeness(const study::Point& point) const;
  double cost_of(size_t site) const;
  double sampling_odds(size_t site) const;

  const study::Problem& problem_;
  const Plan& plan_;
  study::Random random_;
  Embedding embedding_;
  Emulator measure_;   // its logarithm
  Emulator spending_;  // of log seconds, where the other does not tell them
  Emulator success_;   // of 1 or 0, once a trial has failed

  bool by_probes_ = false;
  Pool pool_;
  size_t next_survey_ = 0;  // in trials
  // For each point of the pool.
  std::vector<double> seconds_;
  std::vector<double> chances_;           // of finishing
  std::vector<double> aim_weights_;       // how much the aim wants it chosen
  std::vector<double> sampling_weights_;  // and drawn

  double edge_ = 0;               // of the part aimed at: an emulated measure, or a closeness
  std::optional<double> median_;  // of the log measures, for the fast part
  std::vector<size_t> candidates_;
  std::vector<double> density_weights_;  // for each candidate, a factor on its worth
};

}  // namespace perfcast::active_learning
