// The steps of fitting that a fit with a source shares with one without.
#pragma once

#include <vector>

#include "models/regression/calibration.h"
#include "models/regression/regression.h"

namespace perfcast::models {

// Throws BadInput for an impossible time, and Error with fewer finished examples.
void check_examples(const std::vector<Example>& examples, size_t fewest);

// Of what a probe did not measure.
double log_modelled_seconds(const Example& example);

// Of the whole run's time, where the prediction of log_modelled_seconds() is short by `error`.
double relative_error(const Example& example, double error);

// Whether a run that was cut short with this error in log seconds shows that the finished ones mislead there.
bool is_unforeseen(double error, const Calibration& of_finished_runs);

// The examples' sizes have been read.
Regression fit_and_validate(const std::vector<Example>& examples, const FitOptions& options);

}  // namespace perfcast::models
