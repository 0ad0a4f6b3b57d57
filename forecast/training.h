// From an app's runs to its model.
#pragma once

#include <string>

#include "base/error.h"
#include "collector/store.h"
#include "models/model.h"

namespace perfcast::forecast {

// The runs that a model can learn from, so that the store need not stay locked while it does.
struct TrainingRuns {
  std::string app;
  std::string machine;
  std::vector<collector::Run> runs;  // successful or timed out
  std::vector<collector::Timeline> timelines;
};

// Throws Error when there are too few.
TrainingRuns gather_runs(const collector::Store& store, const std::string& app, const std::string& machine);

models::Model train(const TrainingRuns& runs, uint64_t seed, const base::Warn& warn);

}  // namespace perfcast::forecast
