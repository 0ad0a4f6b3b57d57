// What Perfcast would have said of a recorded run.
#pragma once

#include <optional>
#include <string>

#include "bench/replay/recording.h"
#include "forecast/progress/interval.h"

namespace perfcast::bench {

enum class Help { none, earlier_run, model };  // The recording must have it.

struct Answer {
  double moment = 0;  // seconds after the launch
  std::optional<forecast::Interval> time;
  std::string basis;  // or why there is no time
};

// As `run --eta` and `watch`.
Answer eta_at(const Recording& recording, double moment, Help help);

// As `predict`. Its moment is the run's end, and it has no time, if the job ends in the probe.
Answer probe_of(const Recording& recording, Help help);

// What a progress bar would say, were it given the same loop and count: the rest at the pace of the later
// half so far.
Answer by_recent_pace(const Recording& recording, double moment);

}  // namespace perfcast::bench
