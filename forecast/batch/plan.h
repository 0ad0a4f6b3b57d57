// From a batch script to its request, and to its job.
#pragma once

#include "forecast/batch/limits.h"
#include "forecast/batch/probing.h"
#include "slurm/sbatch.h"

namespace perfcast::forecast {

struct ScriptPlanning {
  ScriptProbeOptions probe;
  LimitTerms terms;
  bool probes_anyway = false;  // though it has run before
};

struct ScriptRequest {
  ScriptForecast forecast;
  ScriptLimits limits;
  std::string tag;  // of its inputs, where it has run on them
};

// Throws as probe_script().
ScriptRequest request_for(const ScriptJob& job, const ScriptPlanning& planning, const base::Warn& warn);

// Queues it, to run under `perfcast run` with those flags. Throws Error and Interrupted.
slurm::JobId submit_script(const ScriptJob& job, const ScriptRequest& request,
                           const std::filesystem::path& store, std::vector<std::string> run_flags,
                           const base::Warn& warn);

}  // namespace perfcast::forecast
