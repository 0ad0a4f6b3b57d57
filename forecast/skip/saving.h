// A stretch of a probe that stands for a longer one of the real job. Times are seconds since the launch.
#pragma once

#include <cmath>
#include <vector>

#include "forecast/progress/phases.h"

namespace perfcast::forecast {

struct Saving {
  Followed place;
  double start = 0;
  double last_check = 0;  // after it, the probe gives memory to the pages that its jumps have passed
  double end = 0;
  double process_end = INFINITY;
  double own_seconds = 0;      // that it has left out itself
  double seconds = 0;          // with those within it
  double rare_turns = 0;       // of the commonest work that the probe has met only by landing on it
  std::vector<Saving> within;  // one after the other
};

}  // namespace perfcast::forecast
