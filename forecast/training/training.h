// From an app's runs to its model.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/error.h"
#include "collector/store/store.h"
#include "forecast/memory/memory.h"
#include "models/model.h"

namespace perfcast::forecast {

using RunPeaks = std::map<std::string, Memory>;  // by the ids of the runs that have theirs

// The runs that a model can learn from, so that the store need not stay locked while it does.
struct TrainingRuns {
  std::string app;
  std::string machine;
  std::vector<base::Run> runs;  // successful or cut short
  std::vector<collector::Timeline> timelines;
  RunPeaks peaks;
  size_t failed = 0;      // and so left out
  bool are_times = true;  // and not the values of another objective, of whose scaling nothing is known
};

// From runs that are in no store, such as a table's. They have no traces, so they train no probe.
TrainingRuns plain_runs(const std::string& app, const std::string& machine, std::vector<base::Run> runs);

// Reads the runs' traces too.
TrainingRuns gather_runs(const collector::Store& store, const std::string& app, const std::string& machine);
TrainingRuns gather_runs(const collector::Store& store, const std::string& app, const std::string& machine,
                         std::vector<base::Run> runs);

// Those that teach a model of parameters: with a time, and a parameter besides their labels, which they lose.
std::vector<base::Run> described_runs(std::vector<base::Run> runs);

size_t count_successful(const std::vector<base::Run>& runs);

constexpr size_t fewest_runs(bool has_source) {
  return has_source ? models::minimum_examples_with_source : models::minimum_examples;
}

// With a source, a model of another machine or time, three runs are enough, and so are three counts of one
// problem's ranks, nodes or GPUs. Throws Error when there are too few, and BadInput when the source has
// nothing in common with them.
models::Model train(TrainingRuns runs, uint64_t seed, const base::Warn& warn,
                    const std::optional<models::Model>& source = std::nullopt);

}  // namespace perfcast::forecast
