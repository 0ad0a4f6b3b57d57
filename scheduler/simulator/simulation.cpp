#include "scheduler/simulator/simulation.h"

#include <algorithm>
#include <functional>
#include <future>

#include "scheduler/simulator/simulator.h"

namespace perfcast::scheduler {
namespace {

class WaitTally {
 public:
  explicit WaitTally(const Workload& workload) : workload_(workload) {}

  void add(const Job& job, Seconds start) {
    const Seconds wait = waits_.emplace_back(start - job.submit);
    const auto run = static_cast<double>(job.run);
    slowdowns_ += std::max(1.0, (static_cast<double>(wait) + run) / std::max<double>(run, slowdown_floor));
    waited_ += static_cast<double>(wait);
    work_ += run * static_cast<double>(workload_.size_of(job));
    last_end_ = std::max(last_end_, start + job.run);
  }

  std::optional<Waits> result() {
    if (waits_.empty()) return std::nullopt;
    std::ranges::sort(waits_);
    const auto count = static_cast<double>(waits_.size());
    const auto span = static_cast<double>(last_end_ - workload_.log.jobs.front().submit);
    return Waits{.bounded_slowdown = slowdowns_ / count,
                 .mean_wait = waited_ / count,
                 .p99_wait = waits_[(99 * waits_.size() + 99) / 100 - 1],
                 .max_wait = waits_.back(),
                 .utilization = work_ / (span * static_cast<double>(workload_.capacity))};
  }

 private:
  const Workload& workload_;
  std::vector<Seconds> waits_;
  double slowdowns_ = 0;
  double waited_ = 0;
  double work_ = 0;
  Seconds last_end_ = 0;
};

}  // namespace

std::string_view title_of(Scenario scenario) {
  if (scenario == plain_easy) return "EASY";
  if (scenario == easy_plus_plus) return "EASY++";
  if (scenario == oracle) return "oracle";
  if (scenario == recommended) return "recommended";
  if (scenario == fed_slurm) return "Slurm 23.11 to 25.05.3";
  return scenario == fed_slurm_with_soft_ends ? "Slurm from 25.05.4" : "";
}

Simulated simulate(const Workload& workload, Scenario scenario) {
  Simulated result = {scenario, simulate_starts(workload, scenario.policy, scenario.predictor)};
  WaitTally tally(workload);
  for (size_t i = 0; i < result.starts.size(); ++i) tally.add(workload.log.jobs[i], result.starts[i]);
  result.waits = tally.result().value();
  return result;
}

std::vector<Simulated> simulate_all(const Workload& workload, const std::vector<Scenario>& scenarios) {
  std::vector<std::future<Simulated>> running(scenarios.size());
  std::ranges::transform(scenarios, running.begin(), [&](Scenario scenario) {
    return std::async(std::launch::async, simulate, std::cref(workload), scenario);
  });
  std::vector<Simulated> results(scenarios.size());
  std::ranges::transform(running, results.begin(), &std::future<Simulated>::get);
  return results;
}

std::optional<Waits> logged_waits(const Workload& workload) {
  WaitTally tally(workload);
  for (const Job& job : workload.log.jobs) {
    if (job.wait_logged) tally.add(job, job.start);
  }
  return tally.result();
}

}  // namespace perfcast::scheduler
