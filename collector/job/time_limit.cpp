#include "collector/job/time_limit.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/number.h"
#include "slurm/commands.h"
#include "slurm/times.h"

namespace perfcast::collector {
namespace {

constexpr double urgent_asking_seconds = 10;
constexpr double shortest_asking_seconds = 60;
constexpr double longest_asking_seconds = 900;
constexpr double asking_share = 0.1;  // of the youngest job's time so far
// Clocks differ by less than this. An allocation that began so much later is another: a requeued job keeps
// its id.
constexpr double same_allocation_seconds = 300;

template <typename TimePoint>
double seconds_after(TimePoint moment) {
  return std::chrono::duration<double>(TimePoint::clock::now() - moment).count();
}

}  // namespace

void TimeLimits::refresh(const std::vector<RunningJob>& jobs, bool is_urgent) {
  std::set<std::string> ids;
  double pause = is_urgent ? urgent_asking_seconds : longest_asking_seconds;
  for (const RunningJob& job : jobs) {
    const std::string& id = job.outlook.slurm_job;
    if (id.empty() || id.find_first_not_of("0123456789") != std::string::npos) continue;
    ids.insert(id);
    pause = std::min(pause, allocations_.contains(id)
                                ? std::max(asking_share * job.elapsed, shortest_asking_seconds)
                                : urgent_asking_seconds);
  }
  if (ids.empty() || (!allocations_.empty() && seconds_after(asked_) < pause)) return;
  std::map<std::string, std::optional<Allocation>> found;
  try {
    for (const auto& row :
         slurm::list_slurm_jobs({"JobID", "Cluster", "StartTime", "State", "TimeLimit", "TimeUsed"},
                                {fmt::format("--jobs={}", fmt::join(ids, ","))})) {
      found[row[0]] = {row[1], base::parse_number(row[2]).value_or(0), slurm::is_final_slurm_state(row[3]),
                       slurm::parse_elapsed(row[4]),
                       static_cast<double>(slurm::parse_elapsed(row[5]).value_or(0))};
    }
    answered_ = Clock::now();
  } catch (const base::Error&) {
    found = allocations_;  // The last answer stands.
  }
  asked_ = Clock::now();
  allocations_.clear();
  for (const std::string& id : ids) allocations_[id] = found[id];
}

const TimeLimits::Allocation* TimeLimits::allocation_of(const RunningJob& job) const {
  const auto found = allocations_.find(job.outlook.slurm_job);
  if (found == allocations_.end() || !found->second) return nullptr;
  const Allocation& allocation = *found->second;
  const bool is_same_cluster =
      job.outlook.slurm_cluster.empty() || job.outlook.slurm_cluster == allocation.cluster;
  return is_same_cluster && allocation.started < job.heartbeat + same_allocation_seconds ? &allocation
                                                                                         : nullptr;
}

bool TimeLimits::has_ended(const RunningJob& job) const {
  const Allocation* allocation = allocation_of(job);
  return allocation && allocation->is_over;
}

std::optional<TimeLimit> TimeLimits::slurm_limit_of(const RunningJob& job) const {
  const Outlook& outlook = job.outlook;
  if (const Allocation* allocation = allocation_of(job)) {
    if (!allocation->limit_seconds || allocation->is_over) return std::nullopt;
    const double left = *allocation->limit_seconds - allocation->used_seconds - seconds_after(answered_);
    return TimeLimit{job.elapsed + left, *allocation->limit_seconds, outlook.slurm_job};
  }
  // A job that runs on after that time has had a soft limit, or an extension.
  if (!outlook.slurm_end || *outlook.slurm_end < job.run.started + job.elapsed) return std::nullopt;
  return TimeLimit{*outlook.slurm_end - job.run.started,
                   *outlook.slurm_end - outlook.slurm_start.value_or(job.run.started), outlook.slurm_job};
}

std::optional<TimeLimit> TimeLimits::of(const RunningJob& job) const {
  std::optional<TimeLimit> limit = slurm_limit_of(job);
  const std::optional<double>& timeout = job.outlook.timeout_seconds;
  if (timeout && (!limit || *timeout < limit->seconds)) limit = {*timeout, *timeout};
  return limit;
}

}  // namespace perfcast::collector
