// Why a prediction has no time limit, in words.
#pragma once

#include <string>

#include "base/run.h"
#include "models/regression/regression.h"

namespace perfcast::forecast {

// The cause, and the run that would settle it. `params` are the question's. Empty where it has a limit.
std::string describe_no_limit(const models::Prediction& prediction, const base::Params& params);

}  // namespace perfcast::forecast
