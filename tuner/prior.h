// What a model from elsewhere, such as another machine, expects of a space's configurations.
#pragma once

#include <map>

#include "models/model.h"
#include "study/space/space.h"

namespace perfcast::tuner {

class Prior {
 public:
  // The space must outlive it. Throws BadInput if the model's time depends on none of its parameters.
  Prior(const models::Model& model, const study::Space& space);

  // The parameters that both know.
  const std::vector<std::string>& shared() const { return shared_; }
  // The configurations that it expects to be fastest, the fastest first.
  const std::vector<study::Point>& favourites() const { return favourites_; }
  // Where it places each point among the whole space, as a normal score: lower is faster.
  std::vector<double> scores(const std::vector<study::Point>& points) const;

 private:
  std::vector<double> predicted_seconds(const std::vector<study::Point>& points) const;

  models::Regression regression_;
  const study::Space& space_;
  std::vector<std::string> shared_;
  std::vector<double> reference_;  // the predicted seconds of a sample of the space, ascending
  std::vector<study::Point> favourites_;
  mutable std::map<study::Point, double> seconds_;  // a search asks about the same points again and again
};

}  // namespace perfcast::tuner
