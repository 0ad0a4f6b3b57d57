#include "scheduler/simulator/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/input.h"

namespace perfcast::scheduler {
namespace {

constexpr const char* too_wide = "wider than the machine";
constexpr size_t most_partitions_listed = 20;

int64_t peak_use(const Workload& workload) {
  std::vector<std::pair<Seconds, int64_t>> changes;
  for (const Job& job : workload.log.jobs) {
    changes.emplace_back(job.start, workload.size_of(job));
    changes.emplace_back(job.end, -workload.size_of(job));
  }
  std::ranges::sort(changes);  // In one second, ends come first.
  int64_t use = 0;
  int64_t peak = 0;
  for (const auto& [moment, change] : changes) peak = std::max(peak, use += change);
  return peak;
}

void keep_users_of_resource(Workload& workload) {
  JobLog& log = workload.log;
  const bool gpus = workload.resource == Resource::gpus;
  if (gpus && log.tres_cut) {
    throw base::BadInput(log.source + " has its AllocTRES cut short, so GPUs cannot be counted",
                         sacct_advice());
  }
  log.skip_jobs([&](const Job& job) {
    return workload.size_of(job) > 0 ? nullptr : gpus ? "no GPU" : "no size";
  });
  if (log.jobs.empty()) {
    throw base::BadInput(fmt::format("{} shows no job's {}", log.source, gpus ? "GPUs" : "nodes"),
                         "count CPUs instead, or " + sacct_advice());
  }
}

// Counts the other partitions' jobs as skipped. Throws BadInput if it has none.
void keep_partition(JobLog& log, const std::string& partition) {
  std::set<std::string> others;
  log.skip_jobs([&](const Job& job) -> const char* {
    if (job.partition == partition) return nullptr;
    if (!job.partition.empty() && others.size() < most_partitions_listed)
      others.insert(base::excerpt(job.partition));
    return "in another partition";
  });
  if (!log.jobs.empty()) return;
  throw base::BadInput(fmt::format("{} has no job in partition {}", log.source, base::excerpt(partition)),
                       others.empty() ? "it names no partitions; " + sacct_advice()
                                      : fmt::format("it has: {}", fmt::join(others, ", ")));
}

// Counts as skipped the jobs that asked for, or were given, more CPUs than that.
void skip_wider_than(JobLog& log, int64_t procs) {
  log.skip_jobs(
      [&](const Job& job) { return std::max(job.procs, job.procs_given) > procs ? too_wide : nullptr; });
}

}  // namespace

int64_t Workload::size_of(const Job& job) const {
  if (resource == Resource::cpus) return job.procs;
  return resource == Resource::nodes ? job.nodes : job.gpus;
}

Workload make_workload(JobLog log, const WorkloadOptions& options) {
  log.require_jobs();
  if (options.partition) keep_partition(log, *options.partition);
  Workload workload = {.log = std::move(log), .resource = options.resource};
  keep_users_of_resource(workload);

  const bool counts_cpus = options.resource == Resource::cpus;
  if (options.capacity) {
    workload.capacity = *options.capacity;
  } else if (counts_cpus && !options.partition && workload.log.max_procs > 0) {
    workload.capacity = workload.log.max_procs;
    workload.capacity_source = CapacitySource::header;
  } else {
    workload.capacity = peak_use(workload);
    workload.capacity_source = CapacitySource::peak;
  }
  if (counts_cpus && workload.capacity_source != CapacitySource::peak)
    skip_wider_than(workload.log, workload.capacity);
  workload.log.skip_jobs(
      [&](const Job& job) { return workload.size_of(job) > workload.capacity ? too_wide : nullptr; });
  std::vector<Job>& jobs = workload.log.jobs;
  if (jobs.empty()) {
    throw base::BadInput(
        fmt::format("every job of {} is wider than the machine's {}", workload.log.source, workload.capacity),
        "give its size with --procs");
  }

  for (Job& job : jobs) job.submit += std::exchange(job.held, 0);
  if (!std::ranges::is_sorted(jobs, {}, &Job::submit)) std::ranges::stable_sort(jobs, {}, &Job::submit);
  return workload;
}

JobLog read_usable_jobs(const std::string& path, const std::optional<std::string>& partition) {
  JobLog log = read_job_log(path);
  if (log.max_procs > 0) skip_wider_than(log, log.max_procs);
  log.require_jobs();
  if (partition) keep_partition(log, *partition);
  return log;
}

}  // namespace perfcast::scheduler
