#include "forecast/batch/earlier_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/amount.h"
#include "base/duration.h"
#include "base/number.h"
#include "base/process.h"
#include "base/statistics.h"
#include "collector/job/job_signal.h"
#include "collector/memory/memory_log.h"
#include "collector/store/folder.h"
#include "collector/store/paths.h"
#include "collector/store/run_folder.h"
#include "forecast/history/history.h"
#include "forecast/history/records.h"
#include "forecast/probe/noise.h"
#include "forecast/running/usage.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Each costs a look at its files.
constexpr size_t considered_inputs = 5;
// Of what its probe expected. A script that ends well and sooner may have had a step fail.
constexpr double least_whole_share = 0.5;
constexpr double outgrown_ratio = 1.05;

fs::path scripts_folder(const fs::path& store, const std::vector<std::string>& command) {
  return history_folder(store, command, "submitted-scripts");
}

SubmittedRun submitted_run_in(const HistoryRecord& record) {
  const json content = record.content();
  SubmittedRun run{.span = {record.started, record.started + record.seconds},
                   .is_whole = content.at("whole"),
                   .is_out_of_memory = content.at("out_of_memory"),
                   .nodes = content.at("nodes")};
  if (content.contains("task")) run.task = content.at("task");
  if (content.contains("memory")) run.memory = {content.at("memory"), memory_limit(content.at("memory"))};
  if (content.contains("gpu_memory")) run.memory.value().gpu_bytes = content.at("gpu_memory");
  return run;
}

// `runs` are of one task, the latest first.
TaskForecast forecast_from(const std::vector<SubmittedRun>& runs, double confidence) {
  TaskForecast forecast{.task = runs.front().task, .memory = runs.front().memory};
  std::vector<double> seconds;
  std::vector<double> steps;
  for (const SubmittedRun& run : runs) {
    if (!seconds.empty()) steps.push_back(std::abs(std::log(seconds.back() / run.seconds())));
    seconds.push_back(run.seconds());
    if (run.memory && (!forecast.memory || run.memory->bytes >= forecast.memory->bytes))
      std::tie(forecast.memory, forecast.nodes) = std::pair(run.memory, run.nodes);
  }
  const KnownNoise noise{repeats_from(steps)};
  forecast.time =
      with_noise(exactly(base::median(seconds)), rerun_deviation(noise, std::nullopt), noise, confidence);
  forecast.time.limit =
      std::max(forecast.time.limit, with_limit_margin(exactly(std::ranges::max(seconds))).limit);
  return forecast;
}

}  // namespace

std::string keep_inputs(const fs::path& store, const ScriptJob& job, const ScriptInputs& inputs) {
  const std::string tag = base::new_run_id();
  if (const std::error_code fault = collector::make_store(store))
    throw base::Error(fmt::format("cannot make the store {}: {}", store.string(), fault.message()),
                      "name another with --store");
  add_record(scripts_folder(store, job.command()), input_records, {{}, inputs.moment, script_key(job), tag},
             {{"inputs", inputs}});
  return tag;
}

void keep_submitted_run(const fs::path& store, const Ticket& ticket, const base::Run& published,
                        const collector::Recorded& recorded) noexcept try {
  const collector::Ending& ending = recorded.ending;
  const fs::path own = store / collector::store_paths::incoming / published.id;
  const std::vector<collector::NodeMemory> nodes = collector::read_memory_logs(own);
  const Usage usage = usage_of(ending, collector::read_profile(own, ending.usage, true), {},
                               collector::was_signalled(own), recorded.has_failed_step);
  // A script goes on after a step was killed, and may end well.
  const bool was_killed =
      ending.is_out_of_memory || std::ranges::any_of(nodes, &collector::NodeMemory::was_killed);
  json content = {
      {"whole", usage.outcome == RunOutcome::whole && !was_killed && ending.seconds < ticket.signal_seconds},
      {"nodes", nodes.size()},
      {"out_of_memory", was_killed}};
  if (const auto task = base::parse_number(base::variable_text("SLURM_ARRAY_TASK_ID")))
    content["task"] = static_cast<uint32_t>(*task);
  if (usage.memory) content["memory"] = usage.memory->bytes;
  if (usage.memory && usage.memory->gpu_bytes) content["gpu_memory"] = *usage.memory->gpu_bytes;
  add_record(scripts_folder(store, published.command), submitted_records,
             {{}, collector::read_run_file(own).run.started, ticket.tag, published.id, ending.seconds},
             content);
} catch (const std::exception&) {
  return;  // Another command may have taken the run in.
}

EarlierRuns::EarlierRuns(const fs::path& store, const ScriptJob& job) : job_(job) {
  const fs::path folder = scripts_folder(store, job.command());
  const std::string key = script_key(job);
  const std::vector<HistoryRecord> records = records_in(folder, submitted_records);
  size_t considered = 0;
  for (const HistoryRecord& kept : records_in(folder, input_records)) {
    if (kept.key != key || std::ranges::count(records, kept.run, &HistoryRecord::key) == 0) continue;
    if (++considered > considered_inputs) break;
    const std::optional<ScriptInputs> inputs = kept.part<ScriptInputs>("inputs");
    if (!inputs || !inputs->keep_their_stamps()) continue;
    std::vector<SubmittedRun> runs;
    for (const HistoryRecord& record : records) try {
        if (record.key == kept.run) runs.push_back(submitted_run_in(record));
      } catch (const std::exception&) {
        continue;  // It is damaged, or gone.
      }
    for (SubmittedRun& run : runs) run.is_whole &= run.seconds() > least_whole_share * inputs->least_seconds;
    all_.insert(all_.end(), runs.begin(), runs.end());
    std::vector<RunSpan> spans;
    std::ranges::transform(all_, std::back_inserter(spans), &SubmittedRun::span);
    if (tag_.empty() && inputs->is_whole && !may_have_new_inputs(*inputs, job, spans))
      std::tie(tag_, inputs_, current_) = std::tuple(kept.run, *inputs, std::move(runs));
  }
}

std::optional<ScriptForecast> EarlierRuns::forecast(double confidence) const {
  std::map<std::optional<uint32_t>, std::vector<SubmittedRun>> by_task;
  for (const SubmittedRun& run : current_) {
    if (run.is_whole) by_task[run.task].push_back(run);
  }
  const std::optional<slurm::JobArray> array = job_.array();
  if (by_task.size() < (array ? array->tasks.size() : 1)) return std::nullopt;
  std::vector<TaskForecast> tasks;
  size_t runs = 0;
  for (const auto& [task, own] : by_task) {
    tasks.push_back(forecast_from(own, confidence));
    runs += own.size();
  }
  ScriptForecast whole = worst_of(std::move(tasks), by_task.size());
  whole.runs = runs;
  whole.worst.why_memory_stays = inputs_.why_memory_stays;
  // A probe's guard meters tasks that a run's meter cannot reach, such as static ones.
  if (auto& memory = whole.worst.memory; memory && memory->bytes < least_whole_share * inputs_.least_bytes)
    memory = {inputs_.least_bytes, memory_limit(inputs_.least_bytes), memory->gpu_bytes};
  return whole;
}

void EarlierRuns::correct(TaskForecast& probed) const {
  double whole = 0;
  double cut_short = 0;
  double killed_bytes = 0;
  for (const SubmittedRun& run : all_) {
    double& longest = run.is_whole ? whole : cut_short;
    longest = std::max(longest, run.seconds());
    if (!run.memory || !probed.memory) continue;
    // Slurm may kill for memory by a plain signal.
    if (run.is_out_of_memory || (!run.is_whole && run.memory->bytes > outgrown_ratio * probed.memory->bytes))
      killed_bytes = std::max(killed_bytes, run.memory->bytes);
    probed.memory->limit = std::max(probed.memory->limit, run.memory->limit);
  }
  if (cut_short > std::max(whole, probed.is_complete() ? probed.time.high : probed.time.median)) {
    probed.doubt("an earlier run was stopped after " + base::format_duration(cut_short));
    probed.time.low = probed.time.median = cut_short;
  } else if (probed.is_complete() && whole > probed.time.high) {
    probed.time.high = whole;
    probed.caveats.push_back("an earlier run took " + base::format_duration(whole) +
                             ", so the limit allows for that");
  }
  probed.time.limit = std::max(probed.time.limit, with_limit_margin(exactly(whole)).limit);
  if (!probed.memory) return;
  double whole_bytes = 0;
  for (const SubmittedRun& run : all_)
    whole_bytes = std::max(whole_bytes, run.memory && run.is_whole ? run.memory->bytes : 0);
  if (killed_bytes > 0 && whole_bytes <= killed_bytes && memory_limit(killed_bytes) > probed.memory->bytes) {
    probed.memory->limit = INFINITY;
    probed.caveats.push_back("an earlier run was stopped when it held " + base::bytes_text(killed_bytes));
  }
  probed.memory->bytes = std::max({probed.memory->bytes, whole_bytes, killed_bytes});
}

}  // namespace perfcast::forecast
