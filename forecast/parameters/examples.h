// What a run teaches a model.
#pragma once

#include "base/run.h"
#include "models/regression/regression.h"

namespace perfcast::forecast {

// It finished or was cut short. A run that failed by itself says nothing of the time that its work needs.
bool has_a_time(const base::Run& run);

// An empty value is absent.
models::Inputs inputs_from(const base::Params& params);

// By its parameters. It has a time.
models::Example example_of(const base::Run& run);

}  // namespace perfcast::forecast
