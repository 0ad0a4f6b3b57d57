// The probe: starts a job, skips through it or stops it once its time can be estimated, and gives that
// estimate.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/output/progress_pattern.h"
#include "collector/probe/incidents.h"
#include "forecast/estimate/estimate.h"
#include "forecast/memory/memory.h"
#include "forecast/skip/ledger.h"

namespace perfcast::forecast {

struct ProbeOptions {
  std::vector<std::string> command;
  std::filesystem::path store;  // has the scratch folder, as all ranks can reach it
  std::optional<double> longest_seconds;
  double confidence = usual_confidence;
  bool in_place = false;  // lets the job write to the user's files
  bool may_skip = true;
  bool accepts_any_bound = false;  // in place of JobFailed, for a job without a model that shows no end
  std::optional<collector::ProgressPattern> progress;
  collector::CountedSteps steps;
  base::Params params;              // for the model of a job that is not instrumented
  std::optional<double> precision;  // half the interval's width to aim for, as a share of the time
  std::string machine;
  double closeness = 1;  // of its first try, which takes about the square of this as long as usual
  // The job is one of many that its command line does not tell apart, so earlier runs and probes of that line
  // are not about it, nor is a model, and its forecast is not kept.
  bool is_variant = false;
  // In place of the usual limit. Unlike `longest_seconds`, it is not used up on a job that shows no end.
  double cap_seconds = usual_longest_probe_seconds;
  // Is called at each look, with the probe's seconds so far and where the job is. That may be empty.
  std::function<void(double seconds, const std::string& place)> tell;

  double seconds_in_all() const { return longest_seconds.value_or(cap_seconds); }
  // Of loops. The user who says how to follow the job knows best.
  bool can_skip() const { return may_skip && !in_place && !progress && !steps.total; }
};

struct Probed {
  models::Prediction prediction;
  std::optional<Memory> memory;  // none where it could not be metered
  double held_bytes = 0;         // the most that the probe itself saw of it
  size_t nodes = 0;              // on which it was
  int ranks = 1;
  bool is_modelled = false;
  std::optional<Projection> projection;  // of its longest loop, where no model has a say
  std::vector<JobPhase> phases;
  std::vector<std::string> caveats;  // what the answer takes for granted
  std::string advice;                // how to come by a whole answer, where one is known
  bool may_end_sooner = false;       // the prediction is the longest that the job can run
  bool has_skipped = false;
  double probe_seconds = 0;    // from launch until the job was gone
  bool finished = false;       // the job ran to its end, so `seconds` is measured
  double rerun_deviation = 0;  // the part of the interval that is the machine's noise
  size_t calibrating_scores = 0;
  collector::Incidents incidents;
  collector::UsedFiles files;
  std::string output;  // the end of it

  // Otherwise `prediction.seconds` is only a lower bound, and there is no limit.
  bool is_complete() const { return incidents.doubts.empty(); }
};

// The job failed by itself or showed no end, and its output may tell why.
struct JobFailed : base::Error {
  JobFailed(const std::string& what, const std::string& fix, std::string job_output)
      : Error(what, fix), output(std::move(job_output)) {}

  std::string output;
};

// `model` may be null. Throws Error where nothing can be estimated, JobFailed and Interrupted. However it
// ends, no process is left, and no file but the forecast in the user's cache.
Probed probe(const models::Model* model, const ProbeOptions& options, const base::Warn& warn);

// The model for a probe: the one that is named, or else the program's own if it can read this
// probe. Throws BadInput.
std::optional<models::Model> model_for_probe(const std::optional<std::string>& name,
                                             const ProbeOptions& options, const base::Warn& warn);

}  // namespace perfcast::forecast
