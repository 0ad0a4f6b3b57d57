// What a study's repeated probes and its whole runs show of its forecasts' errors.
#pragma once

#include "study/history.h"

namespace perfcast::study {

// The logarithm by which to move a program's forecasts, as its probes err alike. Each error is the logarithm
// of a whole run over its forecast.
double bias_of(std::vector<double> errors);

// The standard deviation of the logarithm of one probe's time, by how probes of one configuration have
// differed. A probe sees only seconds, so it may miss how much the machine's speed wanders. 0 until one is
// repeated.
double probe_scatter(const History& history);

// Of a job that may leave its loop early: whether its whole runs show that it does not.
bool runs_full_length(const History& history);

}  // namespace perfcast::study
