// The probe: starts a job, stops it once the model has what it needs, and predicts its full time.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "collector/output/progress_pattern.h"
#include "collector/probe/incidents.h"
#include "models/model.h"

namespace perfcast::forecast {

struct ProbeOptions {
  std::vector<std::string> command;
  std::filesystem::path store;  // has the scratch folder, as all ranks can reach it
  double longest_seconds = 0;
  double confidence = 0;
  bool in_place = false;  // lets the job write to the user's files
  std::optional<collector::ProgressPattern> progress;
  base::Params params;  // for the model of a job that is not instrumented
};

struct Probed {
  models::Prediction prediction;
  double probe_seconds = 0;  // from launch until the job was gone
  bool finished = false;     // the job ran to its end, so `seconds` is measured
  collector::Incidents incidents;
  std::string output;  // the end of it

  // Otherwise `prediction.seconds` is only a lower bound, and there is no limit.
  bool is_complete() const { return incidents.doubts.empty(); }
};

// The job failed by itself.
struct JobFailed : base::Error {
  JobFailed(const std::string& what, const std::string& fix, std::string job_output)
      : Error(what, fix), output(std::move(job_output)) {}
  std::string output;
};

// Throws Error, JobFailed and Interrupted. However it ends, no process and no file is left.
Probed probe(const models::Model& model, const ProbeOptions& options, const base::Warn& warn);

}  // namespace perfcast::forecast
