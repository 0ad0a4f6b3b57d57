// Replays stored runs as a probe would have seen them, and keeps the inputs that had settled by then.
#pragma once

#include <optional>

#include "forecast/training/training.h"

namespace perfcast::forecast {

// What a probe would have seen of each run.
struct ProbeExamples {
  std::vector<models::Example> examples;
  std::vector<std::string> run_ids;  // one for each example
  models::FitOptions options;
  models::ProbeModel model;  // not yet fitted, and with every feature
};

// None when too few runs were instrumented or, where none was, showed an even pace.
std::optional<ProbeExamples> probe_examples(const TrainingRuns& runs, uint64_t seed, const base::Warn& warn,
                                            const models::ProbeModel* source = nullptr);

}  // namespace perfcast::forecast
