// What a model sees of a job. Training replays stored traces through the same function, so a model learns
// only from what a probe could have seen.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "collector/profile/traces.h"
#include "models/data/example.h"

namespace perfcast::forecast {

struct JobObservation {
  models::Question question;  // its inputs are named as in inputs.h
  bool has_pace = false;
  // For training only: the inputs that changed after they were seen, or came too late for a probe.
  std::vector<std::string> unsettled;
};

// The job when the phase of that feature first showed its pace, and none before that; a job that has `ended`
// gives what it has, which is no input at all if the phase was too short. Where `main_phase` is empty, the
// values that the job has set so far.
std::optional<JobObservation> observe(const collector::Timeline& timeline, const std::string& main_phase,
                                      bool ended);

// A job that is not instrumented may show its pace but not its length. Its parameters are then inputs too,
// and so is each number among them times the pace, in case it counts the steps.
void add_parameters(const base::Params& params, models::Question& question);

}  // namespace perfcast::forecast
