// The memory that a job needs on its fullest node, and what to request for it. All is in bytes.
#pragma once

#include <cmath>
#include <optional>

#include "collector/profile/profile.h"

namespace perfcast::forecast {

struct Memory {
  double bytes = 0;                 // only a lower bound where there is no limit
  double limit = INFINITY;          // for slurm::format_memory()
  std::optional<double> gpu_bytes;  // on its fullest GPU
};

// What to request for a job that has peaked at this.
double memory_limit(double peak_bytes);

// Of a recorded run; none for one that lacks it. A run that was not whole gets no limit.
std::optional<Memory> measured_memory(const collector::Profile& profile, bool is_whole);

}  // namespace perfcast::forecast
