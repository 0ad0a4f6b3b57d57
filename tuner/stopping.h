// When a running trial can no longer be among the good ones.
#pragma once

#include "study/history.h"

namespace perfcast::tuner {

// Nothing where a run's time is not what is minimised, or too few trials have finished to judge.
std::optional<double> cutoff_seconds(const study::History& history, bool noisy);

}  // namespace perfcast::tuner
