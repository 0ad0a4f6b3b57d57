// Trains the part of a model that predicts from a probe.
#pragma once

#include <optional>

#include "forecast/training/training.h"

namespace perfcast::forecast {

// None where probe_examples() gives none.
std::optional<models::ProbeModel> train_on_probes(const TrainingRuns& runs, uint64_t seed,
                                                  const base::Warn& warn,
                                                  const models::ProbeModel* source = nullptr);

// Whether the runs recorded any feature that the source reads.
bool shares_features(const models::ProbeModel& source, const TrainingRuns& runs);

}  // namespace perfcast::forecast
