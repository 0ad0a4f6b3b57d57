// Works out how far a trend of parameters can be trusted beyond its runs.
#pragma once

#include <vector>

#include "models/regression/excess.h"
#include "models/regression/parts.h"

namespace perfcast::models {

// For each end of each numeric input, from its candidate laws and the chance of a cliff. The sample is in
// random order. `parts` has its trend, calibration, drivers and grounds.
std::vector<Excess> tabulate_excess(const Dataset& sample, const Regression::Parts& parts);

}  // namespace perfcast::models
