// A model whose examples were forecasts, and not measured runs. Cross-validation sees only how they differ
// from each other, and not an error that they all share.
#pragma once

#include <optional>
#include <vector>

#include "models/regression/regression.h"

namespace perfcast::models {

// `deviation`, of the forecasts' logarithms, widens every interval and limit. `bounds` are the jobs that were
// seen only in part, and no question like one of them gets a limit.
Regression resting_on_forecasts(const Regression& regression, double deviation,
                                const std::vector<Example>& bounds);

// Absent for a model of measured runs.
std::optional<double> forecast_deviation(const Regression& regression);

}  // namespace perfcast::models
