// The figures of docs/figures.md#job-logs-and-backfilling: bench_job_logs RUNS SLURM_RUNS LOG...
// Run 0 takes each log whole. Each later run drops a random 0.1% of its jobs, which is enough to move a
// slowdown by a tenth.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <random>

#include "scheduler/model/evaluation.h"
#include "scheduler/simulator/waits.h"

namespace {

using namespace perfcast::scheduler;

constexpr uint64_t drop_one_in = 1000;
// What the recommended policy gains without predictions.
constexpr Scenario ranked_by_request = {Policy::easy_ranked, Predictor::request};

struct Ratios {
  double log_slowdown = 0;   // against EASY++, summed over runs
  double log_mean_wait = 0;  // against EASY
  double longest = 0;        // against EASY, in the worst run
  int runs = 0;

  void add(const Waits& own, const Waits& easy, const Waits& easy_plus) {
    log_slowdown += std::log(own.bounded_slowdown / easy_plus.bounded_slowdown);
    log_mean_wait += std::log(own.mean_wait / easy.mean_wait);
    longest = std::max(longest, static_cast<double>(own.max_wait) / static_cast<double>(easy.max_wait));
    ++runs;
  }
};

using Table = std::map<std::string, Ratios>;

std::string label_of(Scenario scenario) {
  return fmt::format("{}, {}", name_of(scenario.policy), name_of(scenario.predictor));
}

void print(const Table& table) {
  for (const auto& [label, ratios] : table) {
    fmt::print("  {:24} slowdown / EASY++'s {:.3f}  mean wait / EASY's {:.3f}  longest / EASY's {:.2f}\n",
               label, std::exp(ratios.log_slowdown / ratios.runs),
               std::exp(ratios.log_mean_wait / ratios.runs), ratios.longest);
  }
}

// How often a limit would have let the job end, and how much of the requested time it keeps.
struct Held {
  double jobs = 0;
  double held = 0;
  double kept = 0;

  void add(const Job& job, Seconds limit) {
    limit = std::min(job.request, (limit + minute - 1) / minute * minute);
    ++jobs;
    held += job.run <= limit;
    kept += static_cast<double>(limit) / static_cast<double>(job.request);
  }
};

// Beside the advised limit stands the top of the 90% interval. A quick crash is a job that ended within a
// minute of the ten or more that it asked for, whatever its state: some logs tell none.
void measure_limits(const std::vector<Job>& jobs) {
  const std::vector<const Job*> ends = by_end(jobs);
  auto next_end = ends.begin();
  JobModel model;
  std::map<std::string, int> crashes;  // in a row, by user
  std::map<std::string, std::pair<Held, Held>> groups;
  for (const Job& job : jobs) {
    for (; next_end != ends.end() && (*next_end)->end <= job.submit; ++next_end) {
      const Job& ended = **next_end;
      model.learn(ended);
      crashes[ended.user] = ended.run <= minute && ended.request >= 10 * minute ? crashes[ended.user] + 1 : 0;
    }
    const Seconds high = model.predict(job).high;
    const Seconds limit = model.limit(job);
    const auto count = [&](const char* group) {
      groups[group].first.add(job, high);
      groups[group].second.add(job, limit);
    };
    count("all jobs");
    if (crashes[job.user] >= 1) count("after a quick crash");
    if (crashes[job.user] >= 6) count("after six");
    if (crashes[job.user] >= 6 && job.run > minute) count("after six, and no crash");
    if (2 * limit < job.request) count("limit under half the request");
  }
  for (const auto& [group, both] : groups) {
    const auto& [high, limit] = both;
    fmt::print(
        "  {:28} {:6} jobs  `high` holds {:.4f} with {:.3f} of the request, the limit {:.4f} with {:.3f}\n",
        group, high.jobs, high.held / high.jobs, high.kept / high.jobs, limit.held / limit.jobs,
        limit.kept / limit.jobs);
  }
}

void measure(const std::string& path, int runs, int slurm_runs, Table& overall) {
  const Workload whole = make_workload(read_job_log(path));
  fmt::print("{}: {} jobs\n", std::filesystem::path(path).filename().string(), whole.log.jobs.size());
  for (const Predictor predictor :
       {Predictor::request, Predictor::last2, Predictor::same_request, Predictor::model}) {
    const Evaluation result = evaluate(whole.log.jobs, predictor);
    fmt::print("  {:24} accuracy {:.4f}  error {:.0f} s  in its interval {:.3f}\n", name_of(predictor),
               result.accuracy, result.mae, result.coverage);
  }
  measure_limits(whole.log.jobs);

  Table table;
  for (int run = 0; run < runs; ++run) {
    Workload workload = whole;
    std::mt19937_64 random(run);
    std::erase_if(workload.log.jobs, [&](const Job&) { return run > 0 && random() % drop_one_in == 0; });
    std::vector scenarios = {plain_easy, easy_plus_plus, oracle, recommended, ranked_by_request};
    if (run < slurm_runs) scenarios.insert(scenarios.end(), {fed_slurm, fed_slurm_with_soft_ends});
    const std::vector<Simulated> results = simulate_all(workload, scenarios);
    const auto waits_of = [&](Scenario scenario) {
      return std::ranges::find(results, scenario, &Simulated::scenario)->waits;
    };
    for (const auto& [scenario, starts, waits] : results) {
      if (run == 0) {
        fmt::print("  {:24} slowdown {:.2f}  longest {:.1f} days\n", label_of(scenario),
                   waits.bounded_slowdown, static_cast<double>(waits.max_wait) / day);
      }
      for (Table* sums : {&table, &overall})
        (*sums)[label_of(scenario)].add(waits, waits_of(plain_easy), waits_of(easy_plus_plus));
    }
  }
  print(table);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: bench_job_logs RUNS SLURM_RUNS LOG...");
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Table overall;
  for (int i = 3; i < argc; ++i) measure(argv[i], std::stoi(argv[1]), std::stoi(argv[2]), overall);
  fmt::print("all logs\n");
  print(overall);
} catch (const std::exception& fault) {
  std::fprintf(stderr, "%s\n", fault.what());
  return 1;
}
