// When a job will end, from the counters that were found in what it prints.
#pragma once

#include "collector/printed/counter.h"
#include "forecast/progress/projection.h"

namespace perfcast::forecast {

// With no reason where none of them is progress. `launched` is in seconds since 1970, and the other times
// count from it.
Projected project_printed(const std::vector<collector::PrintedCounter>& counters, double launched, double now,
                          double confidence);

}  // namespace perfcast::forecast
