// The limits for a script's job: what it asks for, what it needs, and what it is to get.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "forecast/batch/script_forecast.h"
#include "forecast/batch/script_job.h"
#include "forecast/running/checkpoint.h"
#include "slurm/partitions.h"

namespace perfcast::forecast {

enum class Fit { unknown, too_little, tight, right, generous };

// Of the time in seconds, or of the memory of a node in bytes.
struct Limit {
  std::optional<double> asked;  // by the script, or else by its partition's default; infinite for no limit
  bool is_default = false;
  std::optional<double> request;  // none where what it asks for is to stay
  std::string why_it_stays;       // though its forecast is whole
  Fit fit = Fit::unknown;

  bool changes() const { return request && why_it_stays.empty(); }
};

struct ScriptLimits {
  Limit time;
  Limit memory;
  std::vector<std::string> partitions;  // empty where Slurm could not be asked
  std::optional<std::string> why_not_allowed;
  std::optional<base::Error> refusal;  // to queue it, as it would be killed
  slurm::SbatchOptions options;        // to submit it with
  // From then on it may be told to save its work and stop, so a run that ends well need not be whole.
  double signal_seconds = INFINITY;
};

struct LimitTerms {
  slurm::SbatchOptions fixed;            // the command line's, whose limits stand
  std::optional<Checkpoint> checkpoint;  // the signal that `run` is to send
};

ScriptLimits limits_for(const ScriptJob& job, const TaskForecast& forecast,
                        const std::vector<slurm::PartitionLimits>& partitions, const LimitTerms& terms);

}  // namespace perfcast::forecast
