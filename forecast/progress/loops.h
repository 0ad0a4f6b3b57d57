// Picks, among the loops that a process is running, the one with which it will end.
#pragma once

#include "forecast/progress/projection.h"

namespace perfcast::forecast {

// In the trace's time.
Projected project_loops(const std::vector<Phase>& phases, double confidence);

}  // namespace perfcast::forecast
