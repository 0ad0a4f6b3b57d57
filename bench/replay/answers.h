// What Perfcast would have said of a recorded run.
#pragma once

#include <optional>
#include <string>

#include "bench/replay/recording.h"
#include "forecast/progress/interval.h"

namespace perfcast::bench {

struct Answer {
  double moment = 0;  // seconds after the launch
  std::optional<forecast::Interval> time;
  std::string basis;  // or why there is no time
};

// As `run --eta` and `watch`.
Answer eta_at(const Recording& recording, double moment, bool with_model);

// As `predict`. Its moment is the run's end, and it has no time, if the job ends in the probe.
Answer probe_of(const Recording& recording, bool with_model);

}  // namespace perfcast::bench
