// All that a fitted Regression holds, shared by its training, predicting and storing.
#pragma once

#include <optional>
#include <vector>

#include "models/calibration.h"
#include "models/encoding.h"
#include "models/regression.h"
#include "models/trees.h"
#include "models/trend.h"

namespace perfcast::models {

struct Regression::Parts {
  Encoding encoding;
  Trend trend;
  std::optional<Trees> trees;
  double tree_weight = 0;
  Calibration calibration;
  // The range of the trend's log seconds over the examples.
  double shortest = 0;
  double longest = 0;
  double error = 0;
  size_t examples = 0;
  std::vector<Driver> drivers;
};

}  // namespace perfcast::models
