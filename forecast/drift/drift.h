// Checks finished runs against a model's intervals, and tells when too many fall outside for it to be chance.
#pragma once

#include <optional>
#include <span>

#include "forecast/estimate/estimate.h"

namespace perfcast::forecast {

struct Check {
  double log_ratio = 0;  // of the run's time to the prediction
  int side = 0;          // 1 above the interval, -1 below it
  bool extrapolating = false;
};

// None where that part cannot predict the run, or the run's time says nothing.
std::optional<Check> check_run(const models::Model& model, Part part, const base::Run& run,
                               const collector::Timeline& timeline);

// Runs that keep falling outside the intervals.
struct Drift {
  size_t runs = 0;
  size_t outside = 0;
  int side = 0;       // 0 where they fall on both
  double ratio = 1;   // the median, of those outside
  double chance = 1;  // of so many, from a model that is only somewhat too sure of itself
};

// Of all these runs; none if it may be chance.
std::optional<Drift> drift_in(std::span<const Check> checks, int side);

// No more of the latest runs are looked at.
inline constexpr size_t watched_runs = 20;

// Of any stretch that ends with the last run, the oldest being first; none once the runs are back inside.
std::optional<Drift> latest_drift(std::span<const Check> checks);

}  // namespace perfcast::forecast
