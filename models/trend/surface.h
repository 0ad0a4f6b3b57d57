// The smooth shape that a trend's errors have within the trained range: the posterior mean of a Gaussian
// process, in the form that a model file stores.
#pragma once

#include <vector>

#include "models/data/encoding.h"
#include "models/data/sample.h"
#include "models/trend/terms.h"

namespace perfcast::models {

// Without points it is 0 everywhere. Beyond the trained range it keeps its value at the edge.
struct Surface {
  std::vector<Factor> axes;
  // As in KernelAxis. The kernel's slopes, level and signal are all 1.
  std::vector<double> stretches;
  std::vector<double> jumps;
  std::vector<float> points;  // axis by axis
  std::vector<double> weights;

  double value(RowView row) const;
};

// The sample is in random order and holds a trend's errors as its log seconds. The surface is 0 unless it
// explains them far better than noise does, or `is_bent` says that they are known to have a shape.
Surface fit_surface(const Dataset& errors, const Encoding& encoding, bool is_bent);

}  // namespace perfcast::models
