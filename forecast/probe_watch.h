// What every probe does: starts the job, looks at it again and again, and stops it.
#pragma once

#include <functional>
#include <optional>

#include "collector/traces.h"
#include "forecast/probe.h"

namespace perfcast::forecast {

struct Watched {
  collector::Timeline timeline;    // as at the last look
  std::optional<double> finished;  // the job's time, if it ran to its end
  double still_running = 0;        // when it was stopped
  double probe_seconds = 0;        // from launch until it was gone
};

// Takes the timeline, the seconds since the launch and whether the job has ended. Returns whether to stop it.
using Look = std::function<bool(const collector::Timeline&, double elapsed, bool ended)>;

// Throws Error, JobFailed and Interrupted. However it ends, no process and no file is left.
Watched watch_job(const ProbeOptions& options, const Look& look);

}  // namespace perfcast::forecast
