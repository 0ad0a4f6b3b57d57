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
  double probe_seconds = 0;        // from launch until it was gone, with the guard's own time
  collector::Incidents incidents;
  std::string output;

  // The probe's answer. Where something casts doubt on it, only the lower bound is left.
  Probed answer(models::Prediction prediction) const;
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
