// One try of a probe: it starts the job, lets its long loops and steps skip ahead, and stops it.
#pragma once

#include "collector/job/job.h"
#include "forecast/probe/noise.h"
#include "forecast/probe/probe.h"
#include "forecast/script/step_credit.h"
#include "forecast/skip/pilot.h"

namespace perfcast::forecast {

// A job, with more or less of the guard's time taken off.
struct SeenJob {
  JobSoFar job;
  collector::Script script;
};

struct Sighting {
  SeenJob likely;   // as at the last look
  SeenJob slowest;  // with only that part of the guard's time taken off which the job has surely lost
  std::vector<collector::NodeMemory> memory;
  collector::UsedFiles files;
  Estimate estimate;
  StepForecasts steps;
  std::optional<collector::Ending> ending;
  bool is_out_of_time = false;
  bool is_far_from_model = false;  // it was stopped in a long loop ahead of the one that its model reads
  double probe_seconds = 0;
  collector::Incidents incidents;
  KnownNoise noise;
  std::string output;
  std::optional<std::string> why_no_skip;   // the job could not be cut off from the outside
  std::optional<Interval> before_skipping;  // its estimate then

  bool is_finished() const { return ending && ending->status == base::Status::ok; }
};

struct TryTerms {
  const models::Model* model = nullptr;
  Pilot* pilot = nullptr;  // without one no loop skips
  bool shortens_steps = false;
  bool runs_whole = false;
  bool is_last = true;
  double spent_seconds = 0;  // by earlier tries
  KnownNoise noise;
};

// Throws as probe(), but for JobFailed.
Sighting watch(const ProbeOptions& options, const TryTerms& terms);

}  // namespace perfcast::forecast
