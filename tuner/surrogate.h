// The surrogate model: what the trials so far say of configurations not yet run, and each one's expected
// improvement. It averages a Gaussian process and boosted trees. What was expected before any trial scales
// the improvement, less with each trial (Hvarfner and others, 2022).
#pragma once

#include "models/gp/online_gp.h"
#include "study/history.h"
#include "tuner/features.h"
#include "tuner/method.h"
#include "tuner/tree_model.h"

namespace perfcast::tuner {

class Surrogate {
 public:
  // The prior may be null.
  Surrogate(const study::Space& space, Method method, const Prior* prior);

  // The history has at least one successful trial.
  void learn(const study::History& history);
  // The expected improvement on the best standing, times the chance of keeping the limit.
  std::vector<double> worths(const std::vector<study::Point>& points) const;
  const Features& features() const { return features_; }

 private:
  void learn_limit(const study::History& history, const std::vector<models::FeatureRow>& rows);
  double preference_for(const study::Point& point, const models::FeatureRow& row) const;

  Method method_;
  bool has_prior_;
  Features features_;
  models::OnlineGp process_;
  TreeModel trees_;
  double tree_share_ = 0;
  double to_beat_ = 0;
  double prior_weight_ = 0;
  size_t trials_ = 0;

  models::OnlineGp second_measure_;
  std::optional<std::pair<double, double>> limits_;  // on the scale of second_measure_
};

}  // namespace perfcast::tuner
