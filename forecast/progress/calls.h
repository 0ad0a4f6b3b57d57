// Picks, among the MPI calls or kernel launches that a process repeats, the one that counts its steps.
#pragma once

#include "forecast/progress/projection.h"

namespace perfcast::forecast {

// In the trace's time. Without a total there is only a reason, and not even that if no call repeats.
Projected project_calls(const std::vector<Phase>& phases, const collector::CountedSteps& steps,
                        double confidence);

}  // namespace perfcast::forecast
