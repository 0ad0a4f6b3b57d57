// Whether a model suits a job that is probed, and what to tell the user where it does not.
#pragma once

#include "base/error.h"
#include "forecast/estimate/reading.h"
#include "forecast/probe/probe.h"

namespace perfcast::forecast {

// Before the job starts. Throws BadInput.
void check_what_is_given(const models::Model& model, const ProbeOptions& options);

void warn_of_changes(const models::Model& model, const collector::Timeline& timeline,
                     const ModelReading& reading, const base::Warn& warn);

// Why the model could not read the job. `spent_seconds` is set where the probe ran out of time.
base::Error unreadable(const models::Model& model, const collector::Timeline& timeline,
                       const ModelReading& reading, std::optional<double> spent_seconds);

}  // namespace perfcast::forecast
