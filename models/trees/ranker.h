// Small boosted trees that a search can afford to fit again and again. Both score a lower cost lower.
#pragma once

#include "models/trees/trees.h"

namespace perfcast::models {

// Learns from the order of the costs alone, pair by pair (RankNet's loss: Burges and others, 2005). Its
// scores have no unit. Each row has a weight of at most 1, and a pair has the lower of its two.
Trees fit_ranker(const std::vector<FeatureRow>& rows, const std::vector<double>& costs,
                 const std::vector<double>& weights);

// The same trees, fitted to the costs themselves.
Trees fit_regressor(const std::vector<FeatureRow>& rows, const std::vector<double>& costs,
                    const std::vector<double>& weights);

}  // namespace perfcast::models
