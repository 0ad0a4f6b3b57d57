// What every probe does: starts the job, looks at it again and again, and stops it.
#pragma once

#include <functional>
#include <optional>

#include "collector/profile/traces.h"
#include "forecast/probe/probe.h"

namespace perfcast::forecast {

struct Seen {
  collector::Timeline timeline;
  double seconds = 0;  // until the job ended, or was stopped
};

struct Watched {
  Seen likely;            // as at the last look
  Seen slowest;           // with only that part of the guard's time taken off which the job has surely lost
  bool finished = false;  // the job ran to its end
  double probe_seconds = 0;  // from launch until it was gone, with the guard's own time
  collector::Incidents incidents;
  std::string output;

  // The probe's answer, from what each of the two predicts. Where something casts doubt on it, only the lower
  // bound is left.
  Probed answer(models::Prediction from_likely, const models::Prediction& from_slowest) const;
};

struct Moment {
  double elapsed = 0;  // since the launch
  bool has_ended = false;
  bool is_out_of_time = false;  // the last look, by ProbeOptions::longest_seconds
};

// Returns whether to stop the job.
using Look = std::function<bool(const collector::Timeline&, const Moment&)>;

// Throws Error, JobFailed and Interrupted. However it ends, no process and no file is left.
Watched watch_job(const ProbeOptions& options, const Look& look);

}  // namespace perfcast::forecast
