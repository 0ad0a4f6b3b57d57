// Fits the constants of the scaling curve.
#pragma once

#include "bench/scaling/series.h"

namespace perfcast::bench {

// To the HPC series of all apps but this one. Each is continued from its first three counts, its first four
// and so on, as far as the prior backs.
models::ScalingPrior fit_prior(const std::vector<Series>& all, const std::string& left_out);

}  // namespace perfcast::bench
