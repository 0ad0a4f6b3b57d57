// Picks the main loop among those that a process is running.
#pragma once

#include "forecast/progress/projection.h"

namespace perfcast::forecast {

// At that time of the trace, and in its time. The share done is left out.
Projected project_loops(const trace::Trace& process, double seconds, double confidence);

}  // namespace perfcast::forecast
