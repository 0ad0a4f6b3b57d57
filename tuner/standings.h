// The order of a study's trials, which is all that the tuner learns from: normal scores of their ranks, with
// stopped trials placed by the estimator of Kaplan and Meier (1958).
#pragma once

#include <vector>

#include "study/history.h"

namespace perfcast::tuner {

// Turns the objective into a cost: lower is better, and it is a logarithm where all values are positive.
class CostScale {
 public:
  explicit CostScale(const study::History& history);

  double cost_of(double value) const;
  bool is_relative() const { return is_relative_; }

 private:
  double sign_ = 1;
  bool is_relative_ = true;
};

// For each trial, its place in the order as a normal score; lower is better. A stopped trial has the mean
// place of all that may lie beyond its bound, unless its ETA tells, and failures share the last places.
std::vector<double> standings(const study::History& history);

// For each trial, the variance of its standing: how far it would move if its forecast were off by one
// standard deviation. It is 0 for a measured trial.
std::vector<double> standing_variances(const study::History& history);

// For each trial, its cost. A stopped trial has its bound's, and a failure the highest of all.
std::vector<double> costs(const study::History& history);

std::vector<study::Point> points_of(const study::History& history);

// The trials that may win, the best first.
std::vector<const study::Trial*> leaders(const study::History& history);

}  // namespace perfcast::tuner
