#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "base/files.h"
#include "base/table/table.h"
#include "cli/jobs/jobs.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/html.h"
#include "report/jobs_page.h"
#include "scheduler/simulator/waits.h"

namespace perfcast::cli {
namespace {

using scheduler::Scenario;
using scheduler::Simulated;
using scheduler::Waits;
using scheduler::Workload;

template <size_t N>
std::vector<std::string> choices_of(const std::array<std::string_view, N>& names) {
  return {names.begin(), names.end()};
}

template <typename Enum, size_t N>
Enum named(const std::array<std::string_view, N>& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

nlohmann::json json_of_result(const Waits& waits) {
  return {{"bounded_slowdown", waits.bounded_slowdown},
          {"mean_wait", waits.mean_wait},
          {"p99_wait", waits.p99_wait},
          {"max_wait", waits.max_wait},
          {"utilization", waits.utilization}};
}

nlohmann::json json_of_result(const Simulated& result) {
  nlohmann::json object = json_of_result(result.waits);
  object["policy"] = name_of(result.scenario.policy);
  object["predictor"] = name_of(result.scenario.predictor);
  return object;
}

void print_document(const Workload& workload, const Simulated& chosen, const std::vector<Simulated>& all) {
  nlohmann::json document = json_of(workload.log);
  document.update(json_of_result(chosen));
  document["capacity"] = workload.capacity;
  document["capacity_source"] =
      scheduler::capacity_source_names[static_cast<size_t>(workload.capacity_source)];
  document["count"] = scheduler::resource_names[static_cast<size_t>(workload.resource)];
  if (const auto logged = logged_waits(workload)) document["logged"] = json_of_result(*logged);
  if (all.size() > 1) {
    for (const Simulated& result : all) document["compared"].push_back(json_of_result(result));
  }
  print_json(document);
}

std::vector<std::string> row_of(std::string_view title, const std::string& pair, const Waits& waits) {
  return {std::string(title),
          pair,
          fmt::format("{:.1f}", waits.bounded_slowdown),
          base::format_duration(waits.mean_wait),
          base::format_duration(static_cast<double>(waits.p99_wait)),
          base::format_duration(static_cast<double>(waits.max_wait)),
          percent_text(waits.utilization)};
}

void print_capacity(const Workload& workload) {
  constexpr std::array units = {"CPUs", "nodes", "GPUs"};
  constexpr std::array sources = {"as given", "from the log's header",
                                  "the most that the log had in use at once; --procs gives another"};
  fmt::print("capacity: {} {}, {}\n\n", workload.capacity, units[static_cast<size_t>(workload.resource)],
             sources[static_cast<size_t>(workload.capacity_source)]);
}

void print_gains(const std::vector<Simulated>& all) {
  const auto mean_wait = [&](Scenario scenario) {
    return std::ranges::find(all, scenario, &Simulated::scenario)->waits.mean_wait;
  };
  if (mean_wait(scheduler::plain_easy) == 0) {
    fmt::print("\nno job waits under EASY, so predictions have nothing to gain\n");
    return;
  }
  const auto change = [&](Scenario scenario) {
    return fmt::format("{:+.0f}%", 100 * (mean_wait(scenario) / mean_wait(scheduler::plain_easy) - 1));
  };
  fmt::print("\nmean wait against EASY: {} as recommended; in Slurm {}, or {} from 25.05.4\n",
             change(scheduler::recommended), change(scheduler::fed_slurm),
             change(scheduler::fed_slurm_with_soft_ends));
  fmt::print("see what Slurm would be told with: perfcast jobs serve\n");
}

void print_comparison(const Workload& workload, const std::vector<Simulated>& all) {
  print_job_counts(workload.log);
  print_capacity(workload);
  std::vector<std::vector<std::string>> rows = {
      {"", "policy, predictor", "slowdown", "mean wait", "99% wait", "longest", "use"}};
  if (const auto logged = logged_waits(workload)) rows.push_back(row_of("as logged", "", *logged));
  for (const auto& [scenario, starts, waits] : all) {
    // Slurm's rows stand apart: they are what can be switched on today.
    if (scenario == scheduler::fed_slurm && all.size() > 1) rows.emplace_back(rows.front().size());
    rows.push_back(row_of(title_of(scenario).empty() ? "simulated" : title_of(scenario),
                          fmt::format("{}, {}", name_of(scenario.policy), name_of(scenario.predictor)),
                          waits));
  }
  print_columns(rows, "llrrrrr");
  if (all.size() > 1) print_gains(all);
}

class JobsSimulate : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("LOG", log_, job_log_help);
    flags.choice("--policy", policy_, choices_of(scheduler::policy_names),
                 "How jobs are started [easy-ranked]");
    flags.choice("--predictor", predictor_, choices_of(scheduler::predictor_names),
                 "Where run times come from [model]");
    flags.text("--partition", "PARTITION", options_.partition, "Replay only this partition's jobs");
    flags.choice("--count", resource_, choices_of(scheduler::resource_names), "What jobs compete for [cpus]");
    flags.count("--procs", capacity_,
                "How many of those the machine has [the header's, else the log's peak]");
    flags.flag("--compare", compare_,
               "Add EASY, EASY++, the oracle and Slurm, as text does with no pair chosen");
    flags.output("--out", out_, "Write the schedule, as CSV");
    flags.output("--report", report_, "Draw waits, slowdown and use by policy, as HTML; implies --compare");
    flags.json(json_);
  }

  int run() override {
    if (report_) report::require_charts();
    options_.resource = named<scheduler::Resource>(scheduler::resource_names, resource_);
    options_.capacity = capacity_;
    const Workload workload = make_workload(scheduler::read_job_log(log_), options_);

    const Scenario scenario = chosen_scenario();
    std::vector<Scenario> scenarios;
    if (compare_ || report_ || (!json_ && policy_.empty() && predictor_.empty())) {
      scenarios.assign(scheduler::compared_scenarios.begin(), scheduler::compared_scenarios.end());
    }
    if (std::ranges::count(scenarios, scenario) == 0) scenarios.insert(scenarios.begin(), scenario);
    const std::vector<Simulated> all = simulate_all(workload, scenarios);
    const Simulated& chosen = *std::ranges::find(all, scenario, &Simulated::scenario);

    if (out_) write_schedule(workload, chosen);
    if (report_) base::write_file(*report_, report::html_of(report::jobs_page(workload, all, scenario)));
    json_ ? print_document(workload, chosen, all) : print_comparison(workload, all);
    return 0;
  }

 private:
  Scenario chosen_scenario() const {
    Scenario scenario = scheduler::recommended;
    if (!policy_.empty()) scenario.policy = named<scheduler::Policy>(scheduler::policy_names, policy_);
    if (scenario.policy == scheduler::Policy::fcfs)
      scenario.predictor = scheduler::Predictor::request;  // It asks none.
    if (!predictor_.empty())
      scenario.predictor = named<scheduler::Predictor>(scheduler::predictor_names, predictor_);
    return scenario;
  }

  void write_schedule(const Workload& workload, const Simulated& result) const {
    base::Table table = {.columns = {"job", "submit", "start", "end", "procs"}};
    for (size_t i = 0; i < result.starts.size(); ++i) {
      const scheduler::Job& job = workload.log.jobs[i];
      table.rows.push_back(
          {.cells = {job.id, std::to_string(job.submit), std::to_string(result.starts[i]),
                     std::to_string(result.starts[i] + job.run), std::to_string(workload.size_of(job))}});
    }
    base::write_file(*out_, base::format_csv(table));
  }

  std::string log_;
  std::string policy_;
  std::string predictor_;
  std::string resource_ = "cpus";
  scheduler::WorkloadOptions options_;
  std::optional<size_t> capacity_;
  std::optional<std::string> out_;
  std::optional<std::string> report_;
  bool compare_ = false;
};

}  // namespace

constinit const Subcommand jobs_simulate_command = {
    "jobs simulate", "Replay a log to see what backfilling with predictions would gain",
    "perfcast jobs simulate sacct.txt --partition gpu --count gpus --procs 64", make<JobsSimulate>};

}  // namespace perfcast::cli
