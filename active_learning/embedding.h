// Turns configurations into the coordinates on which run times are smooth.
#pragma once

#include <functional>

#include "models/data/domain.h"
#include "models/data/sample.h"
#include "models/gp/kernel.h"
#include "study/space/space.h"

namespace perfcast::active_learning {

// The seconds that another machine's model predicts for these configurations.
using Hint = std::function<std::vector<double>(const std::vector<study::Point>&)>;

// A number lies on the scale that the model gives it, from -1 to 1 over the space. A hint is one more axis,
// so it counts for as much as the runs show it to be worth.
class Embedding {
 public:
  Embedding(const study::Space& space, Hint hint, study::Random& random);

  // What a kernel may expect of each before any trial.
  std::vector<models::KernelAxis> axes() const;
  std::vector<models::FeatureRow> places_of(const std::vector<study::Point>& points) const;
  double coordinate(size_t parameter, double value) const;

 private:
  const study::Space& space_;
  std::vector<models::Domain> domains_;  // for each parameter
  Hint hint_;
  double usual_hint_ = 0;  // in log seconds
};

}  // namespace perfcast::active_learning
