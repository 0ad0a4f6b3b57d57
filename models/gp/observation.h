// What a Gaussian process is told of a point, and what it says of one.
#pragma once

#include <optional>

#include "models/data/sample.h"

namespace perfcast::models {

struct GpObservation {
  FeatureRow point;  // a finite number for each axis
  // Absent while it is awaited. The means then stay as they are, and the variance around it falls all the
  // same: the kriging believer of Ginsbourger, Le Riche and Carraro (2010).
  std::optional<double> value;
  bool lower_bound = false;  // it is censored, and counts as the mean of what may lie above it
  double noise = 0;          // a variance of its own, beyond the kernel's
};

struct Posterior {
  double mean = 0;
  double deviation = 0;  // without the noise
};

}  // namespace perfcast::models
