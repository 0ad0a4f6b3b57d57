// Probes a batch script: in short jobs with its own resources, or on this machine.
#pragma once

#include <filesystem>
#include <functional>

#include "base/error.h"
#include "forecast/batch/script_forecast.h"
#include "forecast/batch/script_job.h"

namespace perfcast::forecast {

struct ScriptProbeOptions {
  std::filesystem::path store;
  bool is_here = false;
  double confidence = 0;
  double longest_seconds = 0;      // of each probe
  std::vector<std::string> flags;  // for `predict`, besides its store
  std::function<void(const std::string& sentence)> tell;
};

// Throws Error, JobFailed and Interrupted.
ScriptForecast probe_script(const ScriptJob& job, const ScriptProbeOptions& options, const base::Warn& warn);

}  // namespace perfcast::forecast
