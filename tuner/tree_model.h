// Boosted trees that follow a growing study, with their scores put on the scale of the standings.
#pragma once

#include <optional>

#include "models/trees/trees.h"

namespace perfcast::tuner {

class TreeModel {
 public:
  using Learner = models::Trees (*)(const std::vector<models::FeatureRow>&, const std::vector<double>& labels,
                                    const std::vector<double>& weights);

  explicit TreeModel(Learner learner) : learner_(learner) {}

  // A fit takes milliseconds, so it waits until the rows have grown by a share, one of the new ones leads, or
  // a variance has changed, as when a forecast is confirmed. The variances are those of the standings.
  void follow(const std::vector<models::FeatureRow>& rows, const std::vector<double>& labels,
              const std::vector<double>& standings, const std::vector<double>& variances);
  std::vector<double> predict(const std::vector<models::FeatureRow>& rows) const;

 private:
  Learner learner_;
  std::optional<models::Trees> trees_;
  // Of the fitted rows, each ascending: a score stands for the standing of the same place.
  std::vector<double> scores_;
  std::vector<double> standings_;
  std::vector<double> variances_;  // in the rows' order
};

}  // namespace perfcast::tuner
