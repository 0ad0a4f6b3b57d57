// What the trials so far say about those not yet run: what each would teach, cost and risk.
#pragma once

#include "active_learning/plan.h"
#include "active_learning/pool.h"
#include "active_learning/sketch.h"

namespace perfcast::active_learning {

struct Prospect {
  study::Point point;
  double seconds = 0;  // that it is expected to take from the budget
  double weight = 0;   // of a fair draw
};

class Outlook {
 public:
  // Keeps references to both.
  Outlook(const study::Problem& problem, const Plan& plan);

  // Call it before the others.
  void follow(const study::History& history);

  // The run that teaches most for its cost, among those within so many seconds if there are any.
  // Both give nothing once the space is used up.
  std::optional<Prospect> best(const study::History& history, double affordable_seconds) const;
  // A run by lot, mostly from the part aimed at.
  std::optional<Prospect> draw(const study::History& history);

  // Whether the trial, with what it measured, lies in the part on which the error is judged.
  bool is_in_aim(const study::Trial& trial) const;

 private:
  void survey(const study::History& history);
  void find_median(const std::vector<study::Trial>& trials);
  std::optional<double> sketched_measure(const study::Trial& trial) const;
  void find_aimed_part();
  std::vector<size_t> pick_targets();
  void focus(const std::vector<models::Coordinates>& sites);
  void appraise();
  double closeness(const study::Point& point) const;
  double cost_of(size_t site) const;
  double thrift_of(size_t site) const;

  const study::Problem& problem_;
  const Plan& plan_;
  study::Random random_;
  Layout layout_;
  Sketch measure_;   // its logarithm
  Sketch spending_;  // of log seconds, where the other does not tell them
  Sketch success_;   // of 1 or 0, once a trial has failed

  Pool pool_;
  size_t next_survey_ = 0;  // in trials
  // For each point of the pool.
  std::vector<double> seconds_;
  std::vector<double> chances_;     // of finishing
  std::vector<double> pulls_;       // how much the aim wants it chosen
  std::vector<double> fair_pulls_;  // and drawn

  double edge_ = 0;               // of the part aimed at: a sketched measure, or a closeness
  std::optional<double> median_;  // of the log measures, for the fast part
  std::vector<size_t> candidates_;
  std::vector<double> favours_;  // for each candidate, a factor on its worth
};

}  // namespace perfcast::active_learning
