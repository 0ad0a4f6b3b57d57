// The one estimate of a job's time, from its own progress, and an earlier run and a model where there are
// such. A probe, the live ETA and `watch` all give this.
#pragma once

#include <optional>
#include <string>

#include "forecast/course/following.h"
#include "forecast/estimate/reading.h"
#include "forecast/progress/projection.h"

namespace perfcast::forecast {

inline constexpr double usual_confidence = 0.9;
// For so long, a job is expected still to come to the point at which its model reads it.
inline constexpr double usual_longest_probe_seconds = 120;

struct Estimate {
  std::optional<Interval> time;     // from the job's start, and never in the past
  double model_weight = 0;          // 0 for the projection alone, and 1 for the model alone
  Projected projected;              // with the reason where there is no time
  ModelReading reading;             // of the model's part for probes
  const char* precedent = nullptr;  // "an earlier run" or "its probe", where that has a say
};

// `model` and `precedent` may be null. Throws as read_with().
Estimate estimate(const JobSoFar& job, const models::Model* model, double confidence,
                  const Precedent* precedent = nullptr);

// How a projection stands to a model's prediction.
enum class Overlap {
  whole_job,        // both are of the whole job, each by itself
  perhaps_a_phase,  // what the projection follows is not known to be the job's main work
  seen_by_model,    // the model has read the same progress, and has learnt what else such jobs do
};

// The estimate's arithmetic.
Estimate combine(Projected projected, const std::optional<models::Prediction>& modelled, double elapsed,
                 Overlap overlap, double confidence);

// "the job's output", "the model" or "the loop at heat.c:42 and the model". It has a time.
std::string describe_basis(const Estimate& estimate);

}  // namespace perfcast::forecast
