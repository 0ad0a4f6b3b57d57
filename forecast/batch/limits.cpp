#include "forecast/batch/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/amount.h"
#include "base/duration.h"
#include "collector/job/slurm_warning.h"
#include "forecast/batch/habits.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::forecast {
namespace {

using slurm::PartitionLimits;

// For Slurm's start of the job, and for recording it.
constexpr double job_overhead_seconds = 15;
constexpr double generous_ratio = 1.5;

Fit fit_of(double asked, double expected, std::optional<double> request) {
  return asked < expected                    ? Fit::too_little
         : !request                          ? Fit::unknown
         : asked < *request                  ? Fit::tight
         : asked > generous_ratio * *request ? Fit::generous
                                             : Fit::right;
}

double most_of(const std::vector<PartitionLimits>& partitions, const auto& amount) {
  double most = partitions.empty() ? INFINITY : 0;
  for (const PartitionLimits& partition : partitions) most = std::max(most, std::invoke(amount, partition));
  return most;
}

// How many tasks Slurm may put on one node.
int most_tasks_on_a_node(const ScriptJob& job, const std::vector<PartitionLimits>& partitions) {
  const double cpus = most_of(partitions, [](const PartitionLimits& partition) -> double {
    return partition.nodes.empty() ? INFINITY
                                   : std::ranges::max(partition.nodes, {}, &slurm::NodeKind::cpus).cpus;
  });
  const int spread = std::min(job.tasks() - job.count("nodes").value_or(1) + 1,
                              job.count("ntasks-per-node").value_or(job.tasks()));
  return static_cast<int>(
      std::max(std::min<double>(spread, cpus / job.count("cpus-per-task").value_or(1)), 1.0));
}

Limit time_limit_for(const ScriptJob& job, const TaskForecast& forecast,
                     const std::vector<PartitionLimits>& partitions, double lead) {
  Limit limit{job.options().time_limit(), !job.options().has("time")};
  if (limit.is_default && !partitions.empty())
    limit.asked = std::min(partitions.front().default_time, partitions.front().max_time);
  if (forecast.is_complete()) {
    const double most = most_of(partitions, &PartitionLimits::max_time);
    double seconds = forecast.time.limit + job_overhead_seconds + lead;
    if (forecast.time.high <= most) seconds = std::min(seconds, most);
    limit.request = slurm::parse_sbatch_time(slurm::format_limit(seconds));
  }
  if (limit.asked) limit.fit = fit_of(*limit.asked, forecast.time.median, limit.request);
  return limit;
}

std::optional<double> asked_memory(const ScriptJob& job, const std::vector<PartitionLimits>& partitions,
                                   int tasks) {
  const int cpus = tasks * job.count("cpus-per-task").value_or(1);
  const double whole_node = most_of(partitions, &PartitionLimits::most_memory);
  for (const auto& [name, factor] : {std::pair("mem", 1), std::pair("mem-per-cpu", cpus)}) {
    if (const auto bytes = slurm::parse_memory(job.options().value(name).value_or("")))
      return *bytes == 0 ? whole_node : *bytes * factor;
  }
  if (partitions.empty() || job.options().has("mem-per-gpu")) return std::nullopt;
  return partitions.front().default_memory ? partitions.front().default_memory->for_cpus(cpus) : whole_node;
}

Limit memory_limit_for(const ScriptJob& job, const TaskForecast& forecast,
                       const std::vector<PartitionLimits>& partitions) {
  const int most_tasks = most_tasks_on_a_node(job, partitions);
  const slurm::SbatchOptions& options = job.options();
  Limit limit{asked_memory(job, partitions, most_tasks),
              !options.has("mem") && !options.has("mem-per-cpu") && !options.has("mem-per-gpu")};
  if (!forecast.memory) return limit;
  if (std::isfinite(forecast.memory->limit)) {
    // The real job's tasks may be packed more closely than the probe's were.
    const double seen_tasks = std::ceil(job.tasks() / std::max(static_cast<double>(forecast.nodes), 1.0));
    double bytes = forecast.memory->limit * std::max(most_tasks / seen_tasks, 1.0);
    if (const double most = most_of(partitions, &PartitionLimits::most_memory); forecast.memory->bytes < most)
      bytes = std::min(bytes, most);
    const double rounded = slurm::parse_memory(slurm::format_memory(bytes)).value();
    limit.request = rounded > most_of(partitions, &PartitionLimits::most_memory) ? bytes : rounded;
  }
  // With --exclusive, an amount for each CPU counts for all of a node's.
  if (limit.asked && (options.has("mem") || !options.has("exclusive")))
    limit.fit = fit_of(*limit.asked, forecast.memory->bytes, limit.request);
  if (forecast.is_out_of_memory) limit.fit = Fit::too_little;
  const ScriptHabits habits = habits_of(job.script.text);
  if (!forecast.why_memory_stays.empty()) {
    limit.why_it_stays = forecast.why_memory_stays;
  } else if (!habits.counts_on_memory.empty()) {
    limit.why_it_stays =
        "the script has " + habits.counts_on_memory.substr(0, habits.counts_on_memory.find_first_of("= "));
  } else if (habits.has_steps_side_by_side && !options.has("mem")) {
    limit.why_it_stays = "with --mem, its steps of srun would wait for each other";
  } else if (habits.runs_sbatch && !options.has("mem")) {
    limit.why_it_stays = "a job that it submits would inherit --mem, which may clash with its own";
  }
  return limit;
}

// Exactly, as rounding up may pass what a node has.
std::string memory_word(double bytes) {
  const std::string rounded = slurm::format_memory(bytes);
  return slurm::parse_memory(rounded) == bytes ? rounded
                                               : fmt::format("{:.0f}M", std::floor(bytes / (1 << 20)));
}

slurm::SbatchOptions options_with(const Limit& time, const Limit& memory, slurm::SbatchOptions options) {
  if (memory.changes()) options = options.with("mem", memory_word(*memory.request));
  const double seconds = time.changes() ? *time.request : options.time_limit().value_or(INFINITY);
  if (!std::isfinite(seconds)) return options;
  // sbatch refuses a least time above the limit.
  if (slurm::parse_sbatch_time(options.value("time-min").value_or("")) > seconds)
    options = options.with("time-min", slurm::format_limit(seconds));
  return options.with("time", slurm::format_limit(seconds));
}

}  // namespace

ScriptLimits limits_for(const ScriptJob& job, const TaskForecast& forecast,
                        const std::vector<PartitionLimits>& partitions, const LimitTerms& terms) {
  const double lead =
      std::max(collector::warning_in(job.options()).value_or(collector::SlurmWarning{}).lead_seconds,
               terms.checkpoint ? lead_after(*terms.checkpoint, forecast.time.limit) : 0);
  const bool may_stop_early = lead > 0 || job.options().has("time-min");
  ScriptLimits limits{time_limit_for(job, forecast, partitions, lead),
                      memory_limit_for(job, forecast, partitions)};
  Limit& time = limits.time;
  Limit& memory = limits.memory;
  if (may_stop_early && time.request > most_of(partitions, &PartitionLimits::max_time))
    time.why_it_stays = "the job outlasts its partition's limit, and is made to stop in time";
  const bool is_memory_fixed =
      terms.fixed.has("mem") || terms.fixed.has("mem-per-cpu") || terms.fixed.has("mem-per-gpu");
  if (terms.fixed.has("time")) time.why_it_stays = "it is on the command line";
  if (is_memory_fixed) memory.why_it_stays = "it is on the command line";
  limits.options = options_with(time, memory, job.options());

  const double granted = limits.options.time_limit().value_or(time.asked.value_or(INFINITY));
  if (lead > 0)
    limits.signal_seconds =
        slurm::parse_sbatch_time(limits.options.value("time-min").value_or("")).value_or(granted) - lead;
  for (const PartitionLimits& partition : partitions) limits.partitions.push_back(partition.name);
  if (!partitions.empty()) {
    const double least_seconds = may_stop_early || terms.fixed.has("time") ? 0 : forecast.time.median;
    const double seconds = std::isfinite(granted) && !job.options().has("time-min") ? granted : 0;
    limits.why_not_allowed = slurm::why_not_allowed(
        partitions, std::max(time.changes() ? *time.request : seconds, time.changes() ? 0 : least_seconds),
        memory.changes()                      ? *memory.request
        : forecast.memory && !is_memory_fixed ? forecast.memory->bytes
                                              : 0);
  }
  const auto would_be_killed = [&](const std::string& need, const char* option) {
    return base::Error(fmt::format("{} needs at least {}, and would be killed", job.name, need),
                       fmt::format("choose more with: perfcast submit {} -- {}", job.name, option));
  };
  if (limits.why_not_allowed) {
    limits.refusal = base::Error(*limits.why_not_allowed, "choose another partition, or other resources");
  } else if (time.fit == Fit::too_little && !time.request && time.why_it_stays.empty() && !may_stop_early) {
    limits.refusal = would_be_killed(base::format_duration(forecast.time.median), "--time=LIMIT");
  } else if (memory.fit == Fit::too_little && !memory.changes() && !is_memory_fixed) {
    limits.refusal = would_be_killed(base::bytes_text(forecast.memory.value().bytes), "--mem=SIZE");
  }
  return limits;
}

}  // namespace perfcast::forecast
