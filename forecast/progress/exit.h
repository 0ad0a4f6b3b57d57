// From readings of a loop's exit comparison to the iteration at which its two sides will meet.
#pragma once

#include <vector>

#include "forecast/progress/interval.h"

namespace perfcast::forecast {

struct ExitReading {
  double iteration = 0;  // how many were done
  double cursor = 0;
  double bound = 0;
};

enum class Approach {
  none,        // the sides stand still, part or wander, as a check for errors does
  early,       // it has too few readings to tell
  unclear,     // a value above a tolerance, which shows no steady fall yet
  met,         // in the last iteration that was read
  counted,     // by equal steps
  stepped,     // by steps that change
  converging,  // by a factor
};

struct Exit {
  Approach approach = Approach::none;
  // In all. For `early` and `unclear` it is a rough guess, from the first reading and the last; 0 if none.
  Interval iterations;
  bool decays = false;      // the sides are followed by their ratio
  bool is_bounded = false;  // the limit of `iterations` is that of a count beside it
};

// The readings are in order of time, and may repeat an iteration.
Exit follow_exit(std::vector<ExitReading> readings, double confidence);

}  // namespace perfcast::forecast
