// The memory that a job needs on its fullest node, and what to request for it. All is in bytes.
#pragma once

#include <cmath>
#include <optional>

#include "base/run.h"
#include "collector/profile/profile.h"
#include "models/model.h"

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

// None for a question that lacks an input which the model needs.
std::vector<std::optional<Memory>> modelled_memory(const models::MemoryModel& model,
                                                   const std::vector<models::Question>& questions);

// None where the model's runs had none.
std::vector<std::optional<Memory>> memory_from_parameters(const models::Model& model,
                                                          const std::vector<base::Params>& all);

}  // namespace perfcast::forecast
