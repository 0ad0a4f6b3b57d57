// The baseline for every model: XGBoost on log time, with nothing around it.
#pragma once

#include <vector>

#include "models/regression/regression.h"
#include "models/trees/trees.h"

namespace perfcast::bench {

// XGBoost's default parameters, and the 100 rounds of its scikit-learn interface.
inline models::Boosting default_boosting() { return {.rounds = 100}; }

// The sum of the relative errors on `tested`.
double plain_errors(const std::vector<models::Example>& fitted, const std::vector<models::Example>& tested,
                    const models::Boosting& boosting);

}  // namespace perfcast::bench
