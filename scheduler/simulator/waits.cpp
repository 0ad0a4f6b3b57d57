#include "scheduler/simulator/waits.h"

#include <algorithm>
#include <functional>
#include <future>

namespace perfcast::scheduler {
namespace {

// Over the jobs that have a start; nothing if none has.
std::optional<Waits> waits_of(const Workload& workload,
                              const std::function<std::optional<Seconds>(size_t job)>& start_of) {
  const std::vector<Job>& jobs = workload.log.jobs;
  std::vector<Seconds> waits;
  double slowdowns = 0;
  double waited = 0;
  double work = 0;
  Seconds last_end = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    const std::optional<Seconds> start = start_of(i);
    if (!start) continue;
    const auto wait = static_cast<double>(waits.emplace_back(*start - jobs[i].submit));
    const auto run = static_cast<double>(jobs[i].run);
    slowdowns += std::max(1.0, (wait + run) / std::max<double>(run, slowdown_floor));
    waited += wait;
    work += run * static_cast<double>(workload.size_of(jobs[i]));
    last_end = std::max(last_end, *start + jobs[i].run);
  }
  if (waits.empty()) return std::nullopt;
  std::ranges::sort(waits);
  const auto count = static_cast<double>(waits.size());
  const auto span = static_cast<double>(last_end - jobs.front().submit);
  return Waits{.bounded_slowdown = slowdowns / count,
               .mean_wait = waited / count,
               .p99_wait = waits[(99 * waits.size() + 99) / 100 - 1],
               .max_wait = waits.back(),
               .utilization = work / (span * static_cast<double>(workload.capacity))};
}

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
  result.waits = waits_of(workload, [&](size_t job) { return result.starts[job]; }).value();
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
  const std::vector<Job>& jobs = workload.log.jobs;
  return waits_of(
      workload, [&](size_t i) { return jobs[i].wait_logged ? std::optional(jobs[i].start) : std::nullopt; });
}

}  // namespace perfcast::scheduler
