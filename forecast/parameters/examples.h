// What a run teaches a model.
#pragma once

#include <vector>

#include "base/run.h"
#include "models/regression/regression.h"

namespace perfcast::forecast {

// It finished or was cut short. A run that failed by itself says nothing of the time that its work needs.
bool has_a_time(const base::Run& run);

// An empty value is absent.
models::Inputs inputs_from(const base::Params& params);

// By their parameters. Each has a time.
std::vector<models::Example> parameter_examples(const std::vector<base::Run>& runs);

}  // namespace perfcast::forecast
