#include "collector/job/running_job.h"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "base/files.h"
#include "collector/job/srun.h"
#include "collector/store/owner.h"
#include "collector/store/paths.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// Covers a network file system's caches, and clocks that differ by as much as Slurm's authentication allows.
constexpr double silence_seconds = 300;
// Of a Perfcast that writes no outlook.
constexpr double old_heartbeat_seconds = 600;

}  // namespace

std::optional<RunningJob> find_running_job(const fs::path& folder) {
  RunFile file;
  try {
    file = read_run_file(folder);
  } catch (const base::Error&) {
    if (last_heartbeat(folder)) throw;
  }
  const std::optional<double> heartbeat = last_heartbeat(folder);
  const Presence owner = presence_of(file.owner);
  // The last run.json, which has the job's time, is written just before the folder moves.
  if (!heartbeat || file.run.id.empty() || file.run.seconds > 0.0 || owner == Presence::gone)
    return std::nullopt;

  RunningJob job{.folder = folder,
                 .run = file.run,
                 .outlook = file.outlook.value_or(Outlook{}),
                 .heartbeat = *heartbeat};
  job.elapsed = std::max(base::seconds_since_1970() - job.run.started, 0.0);
  // The start and the heartbeat are by one clock, so between them they bound what ours may say.
  const double at_heartbeat = std::max(*heartbeat - job.run.started, 0.0);
  job.heartbeat_interval = 2 * (file.outlook ? next_heartbeat_in(at_heartbeat) : old_heartbeat_seconds);
  if (owner == Presence::on_another_node) {
    job.is_silent = job.elapsed > at_heartbeat + job.heartbeat_interval + silence_seconds;
    if (job.elapsed < at_heartbeat || job.elapsed > at_heartbeat + job.heartbeat_interval)
      job.elapsed = at_heartbeat;
  }
  const SlurmSteps steps = steps_in(folder);
  job.run.started += steps.first_wait_seconds;
  job.elapsed = std::max(job.elapsed - steps.first_wait_seconds, 0.0);
  if (job.outlook.timeout_seconds)
    *job.outlook.timeout_seconds += steps.wait_seconds - steps.first_wait_seconds;
  if (!steps.slurm_job.empty()) job.outlook.slurm_job = steps.slurm_job;
  return job;
}

std::vector<RunningJob> find_running_jobs(const fs::path& store, const base::Warn& warn) {
  std::vector<RunningJob> jobs;
  std::error_code absent;
  for (fs::directory_iterator entry(store / store_paths::running, absent), end; entry != end;
       entry.increment(absent)) {
    try {
      if (auto job = find_running_job(entry->path())) jobs.push_back(std::move(*job));
    } catch (const base::Error& fault) {
      warn(fault.what());
    } catch (const fs::filesystem_error&) {
      continue;  // It has ended while it was read.
    }
  }
  std::ranges::sort(jobs, {}, [](const RunningJob& job) { return std::tie(job.run.started, job.run.id); });
  return jobs;
}

Timeline timeline_so_far(const RunningJob& job) {
  Timeline timeline{job.run.started};
  try {
    for (const fs::path& file : sample_trace_files(job.folder)) add_trace(timeline, base::read_file(file));
  } catch (const std::runtime_error&) {
    return timeline;
  }
  return timeline;
}

}  // namespace perfcast::collector
