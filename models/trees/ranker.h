// Small boosted trees that a search can afford to fit again and again. Both score a lower cost lower.
#pragma once

#include "models/trees/trees.h"

namespace perfcast::models {

// Learns from the order of the costs alone, pair by pair. Its scores have no unit.
Trees fit_ranker(const std::vector<FeatureRow>& rows, const std::vector<double>& costs);

// The same trees, fitted to the costs themselves.
Trees fit_regressor(const std::vector<FeatureRow>& rows, const std::vector<double>& costs);

}  // namespace perfcast::models
