// What paramserver prints: a run's result or a plan, as text or as JSON.
#pragma once

#include <string>

#include "workloads/paramserver/options.h"

namespace perfcast::workloads::paramserver {

struct Result {
  ProblemSize problem;
  uint64_t resumed_from = 0;
  TrainingOutcome outcome;  // with means and maxima over the ranks
  double bytes_sent = 0;
  std::vector<Score> scores;
};

std::string describe(const Result& result, const ParamServerOptions& options);
// `arguments` is the command line, for the one that resumes.
std::string describe(const TrainingPlan& plan, const ParamServerOptions& options,
                     const std::vector<std::string>& arguments);

}  // namespace perfcast::workloads::paramserver
