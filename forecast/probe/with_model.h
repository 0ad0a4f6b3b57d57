// A model reads a job's first moments, and a probe that skips measures each phase. This joins the two.
#pragma once

#include "forecast/probe/probe.h"

namespace perfcast::forecast {

// Whether skipping through the job is worth its seconds, beside that answer of a model.
bool wants_whole_job(const Probed& modelled, const Estimate& estimate, const ProbeOptions& options);

// What was counted and timed stands. The model corrects what was only projected, such as convergence, and
// answers for what false data have hidden.
Probed join_with_model(Probed skipped, Probed modelled, double confidence);

}  // namespace perfcast::forecast
