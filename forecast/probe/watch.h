// One try of a probe: it starts the job, lets its long loops skip ahead, and stops it.
#pragma once

#include "collector/job/job.h"
#include "forecast/probe/probe.h"
#include "forecast/skip/pilot.h"

namespace perfcast::forecast {

struct Sighting {
  JobSoFar likely;   // as at the last look
  JobSoFar slowest;  // with only that part of the guard's time taken off which the job has surely lost
  Estimate estimate;
  std::optional<collector::Ending> ending;
  bool is_out_of_time = false;
  double probe_seconds = 0;
  collector::Incidents incidents;
  std::string output;
  std::optional<std::string> why_no_skip;   // the job could not be cut off from the outside
  std::optional<Interval> before_skipping;  // its estimate then

  bool is_finished() const { return ending && ending->status == base::Status::ok; }
};

// `spent_seconds` are those of an earlier try. Without a pilot nothing skips. Throws as probe(), but for
// JobFailed.
Sighting watch(const models::Model* model, const ProbeOptions& options, Pilot* pilot, double spent_seconds);

}  // namespace perfcast::forecast
