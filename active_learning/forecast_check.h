// Where trials are probes: a few whole runs of cheap configurations, and what they say of the forecasts.
#pragma once

#include "active_learning/plan.h"
#include "models/regression/regression.h"

namespace perfcast::active_learning {

// Whether any trial that a model would learn from has only been probed.
bool rests_on_forecasts(const study::History& history, const Plan& plan);

// Its figures are in logarithms, and all 0 for a study without forecasts.
struct ForecastCheck {
  size_t forecasts = 0;  // successful trials that have only been probed
  size_t runs = 0;       // whole runs after a probe that could be compared with it
  size_t failed = 0;     // and those that failed, though their probes had not
  double bias = 0;       // measured less foretold, which every forecast is moved by
  double scatter = 0;    // the mean size of what that leaves of the runs' errors
  double deviation = 0;  // of a moved forecast: its own uncertainty, and that of the two above
};

ForecastCheck check_of(const study::History& history, const Plan& plan);

// The model of such a history, with intervals and limits that allow for what the forecasts leave open.
models::Regression allowing_for_forecasts(const models::Regression& model, const study::History& history,
                                          const Plan& plan);

// The probed trial to run whole next. Null while one is running, after enough, and where the budget allows
// none.
const study::Trial* next_check(const study::History& history, const study::Problem& problem,
                               const Plan& plan);

}  // namespace perfcast::active_learning
