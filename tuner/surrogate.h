// The surrogate model: what the trials so far say of configurations not yet run, and each one's expected
// improvement. It stacks a Gaussian process and boosted trees (Wolpert, 1992).
#pragma once

#include <map>

#include "models/gp/online_gp.h"
#include "study/history.h"
#include "tuner/features.h"
#include "tuner/method.h"
#include "tuner/tree_model.h"

namespace perfcast::tuner {

struct Appraisal {
  double worth = 0;  // the expected improvement on the best standing, times the chance of keeping the limit
  double by_trees = 0;
  double by_process = 0;
};

class Surrogate {
 public:
  // The prior may be null.
  Surrogate(const study::Space& space, Method method, const Prior* prior);

  // The history has at least one successful trial.
  void learn(const study::History& history);
  std::vector<Appraisal> appraise(const std::vector<study::Point>& points) const;
  // When the point has run, this forecast counts for or against each model.
  void note_forecast(const study::Point& point, const Appraisal& appraisal) { forecasts_[point] = appraisal; }

 private:
  double earned_tree_share(const study::History& history, const std::vector<double>& standing) const;
  void learn_limit(const study::History& history, const std::vector<models::FeatureRow>& rows);
  double trend_of(const models::FeatureRow& row) const;

  Method method_;
  bool has_prior_;
  Features features_;
  models::OnlineGp process_;
  TreeModel trees_;
  double tree_share_ = 0;
  double to_beat_ = 0;
  double prior_weight_ = 0;
  double prior_level_ = 0;
  std::map<study::Point, Appraisal> forecasts_;

  models::OnlineGp second_measure_;
  std::optional<std::pair<double, double>> limits_;  // on the scale of second_measure_
};

}  // namespace perfcast::tuner
