// From one try of a probe to its answer.
#pragma once

#include "forecast/probe/whole_job.h"

namespace perfcast::forecast {

Probed answer_of(const Sighting& seen, WholeJob whole);

// For a job that has not skipped. `model` may be null. Throws as probe().
Probed answer_by_watching(const models::Model* model, const Sighting& seen, const ProbeOptions& options,
                          const base::Warn& warn);

// The longest phase takes the difference.
void set_time(const Interval& time, Probed& probed);
Interval time_of(const Probed& probed);

}  // namespace perfcast::forecast
