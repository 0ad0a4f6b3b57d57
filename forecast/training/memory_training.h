// Learns the memory of a job from the same inputs as its time.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "forecast/training/training.h"

namespace perfcast::forecast {

// `examples` are those of the time, and `run_ids` has one for each. None where too few of those runs were
// whole and have their memory.
std::optional<models::MemoryModel> train_memory(const std::vector<models::Example>& examples,
                                                std::span<const std::string> run_ids, const RunPeaks& peaks,
                                                const models::FitOptions& options);

}  // namespace perfcast::forecast
