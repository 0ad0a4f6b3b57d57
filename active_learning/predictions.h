// A model's predictions for the points of a space.
#pragma once

#include "models/regression/regression.h"
#include "study/space/space.h"

namespace perfcast::active_learning {

// The model need not know all of the space's parameters or words.
std::vector<double> predicted_seconds(const models::Regression& model, const study::Space& space,
                                      const std::vector<study::Point>& points);

}  // namespace perfcast::active_learning
