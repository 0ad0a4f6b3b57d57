// What users would have waited under a policy and a predictor, and what they did wait.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "scheduler/model/estimator.h"
#include "scheduler/simulator/backfill.h"
#include "scheduler/simulator/workload.h"

namespace perfcast::scheduler {

struct Scenario {
  Policy policy = Policy::easy;
  Predictor predictor = Predictor::request;

  bool operator==(const Scenario&) const = default;
};

constexpr Scenario plain_easy = {Policy::easy, Predictor::request};
constexpr Scenario easy_plus_plus = {Policy::easy_sjbf, Predictor::last2};
constexpr Scenario oracle = {Policy::easy_sjbf, Predictor::oracle};
constexpr Scenario recommended = {Policy::easy_ranked, Predictor::model};
constexpr Scenario fed_slurm = {Policy::slurm, Predictor::model};
constexpr Scenario fed_slurm_with_soft_ends = {Policy::slurm_soft_ends, Predictor::model};

// What a comparison shows, in its order.
inline constexpr std::array compared_scenarios = {plain_easy, easy_plus_plus, recommended,
                                                  oracle,     fed_slurm,      fed_slurm_with_soft_ends};

// "EASY++" and the like; empty for a scenario that has no name of its own.
std::string_view title_of(Scenario scenario);

struct Waits {
  double bounded_slowdown = 0;  // the mean of max(1, (wait + run) / max(run, 10 s))
  double mean_wait = 0;
  Seconds p99_wait = 0;
  Seconds max_wait = 0;
  double utilization = 0;  // from the first submission to the last end
};

struct Simulated {
  Scenario scenario;
  std::vector<Seconds> starts;  // for each of the workload's jobs
  Waits waits;
};

Simulated simulate(const Workload& workload, Scenario scenario);
// Side by side, each on a thread of its own.
std::vector<Simulated> simulate_all(const Workload& workload, const std::vector<Scenario>& scenarios);

// Over the jobs whose wait the log has; nothing if there are none.
std::optional<Waits> logged_waits(const Workload& workload);

}  // namespace perfcast::scheduler
