// The moment in an app's runs at which the machine or the program changed: change-point detection, by the
// split of a model's errors with the largest t statistic.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forecast/training/training.h"

namespace perfcast::forecast {

struct ChangePoint {
  size_t first = 0;  // the first run after it
  double ratio = 1;  // of later runs' times to what the earlier ones foretell
};

// Where a witness's errors shift, a model of the earlier runs is fitted. It is a change if the later runs
// fall outside that model's intervals, within its trained range too. Runs with one start time, as of one
// import, are never parted.
std::optional<ChangePoint> find_change(const TrainingRuns& runs, const std::vector<models::Model>& witnesses,
                                       uint64_t seed);

// Looks harder, with witnesses of its own, and goes on to the last of several changes.
std::optional<ChangePoint> find_last_change(const TrainingRuns& runs,
                                            const std::vector<models::Model>& witnesses, uint64_t seed);

// The first run from a local date, "2026-03-01" or "2026-03-01 14:30", or the run whose id starts so.
// Throws BadInput.
size_t first_run_since(const TrainingRuns& runs, const std::string& when);

// How many of the first runs the model has learnt from already.
size_t runs_known_to(const models::Model& model, const TrainingRuns& runs);

// From `first` up to `last`, which is left out.
TrainingRuns runs_between(const TrainingRuns& runs, size_t first, size_t last);

}  // namespace perfcast::forecast
