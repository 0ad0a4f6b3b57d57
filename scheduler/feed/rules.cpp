#include "scheduler/feed/rules.h"

#include <algorithm>
#include <cstdlib>

#include "base/words.h"
#include "scheduler/soft_limit.h"

namespace perfcast::scheduler {
namespace {

// Each change locks the controller's job table, so a prediction that moves by less than this share makes
// none.
constexpr double least_change = 0.25;

bool waits_for_nodes(const QueuedJob& queued) {
  return queued.reason == "Priority" || queued.reason == "Resources" || queued.reason == "None" ||
         queued.reason.starts_with("Nodes required for job are");
}

// Backfill checks a site's limits against TimeMin, so one could start a job that a limit is holding back.
bool waits_for_no_limit(const QueuedJob& queued) {
  return waits_for_nodes(queued) || base::is_among(queued.reason, {"Dependency", "BeginTime", "JobHeldUser",
                                                                   "JobHeldAdmin", "JobArrayTaskLimit"});
}

std::string obstacle(const LimitAdvice& advice, const FeedSite& site) {
  const QueuedJob& queued = advice.queued;
  if (!site.pilot.admits(queued)) return "outside the pilot";
  if (queued.time_min > 0 && !advice.is_ours) return "has its own TimeMin";
  if (queued.has_deadline) return "has a deadline";
  if (queued.has_reservation) return "has a reservation";
  // Backfill cuts the limit of such a job even with time_min_as_soft_limit.
  if (queued.is_heterogeneous) return "is heterogeneous";
  // The change travels to the siblings, which may lack time_min_as_soft_limit.
  if (queued.has_siblings) return "may run on another cluster";
  if (queued.is_scattered()) return "its tasks are too scattered to name at once";
  // No TaskProlog can mend the end time that salloc has given to its shell.
  if (!queued.is_batch) return "is interactive";
  if (!queued.has_limit) return "its limit is not set yet";
  for (const std::string& name : base::split(queued.job.partition, ',')) {
    const auto found = site.partitions.find(name);
    if (found == site.partitions.end()) return "its partition is unknown";
    const auto& [max_time, reservation] = found->second;
    // A TimeMin would let it start there, with its limit cut to the partition's.
    if (queued.job.request > max_time) return "its limit exceeds a partition's";
    if (reservation && site.now + site.lasting + queued.job.request >= *reservation)
      return "its limit reaches a reservation";
  }
  return waits_for_no_limit(queued) ? "" : "waits for " + queued.reason;
}

std::map<std::string, Seconds> longest_waits(const std::vector<LimitAdvice>& jobs, Seconds now) {
  std::map<std::string, Seconds> waits;
  for (const LimitAdvice& advice : jobs) {
    const QueuedJob& queued = advice.queued;
    if (!queued.is_pending() || !waits_for_nodes(queued) || queued.eligible == 0) continue;
    for (const std::string& name : base::split(queued.job.partition, ','))
      waits[name] = std::max(waits[name], now - queued.eligible);
  }
  return waits;
}

}  // namespace

bool Pilot::admits(const QueuedJob& queued) const {
  const auto is_listed = [&](const std::string& name) { return partitions.contains(name); };
  return (accounts.empty() || accounts.contains(queued.account)) &&
         (partitions.empty() || std::ranges::all_of(base::split(queued.job.partition, ','), is_listed));
}

void decide(std::vector<LimitAdvice>& jobs, const FeedSite& site) {
  std::map<std::string, Seconds> waits = longest_waits(jobs, site.now);
  for (LimitAdvice& advice : jobs) {
    const QueuedJob& queued = advice.queued;
    if (!queued.is_pending()) continue;
    advice.why_not = obstacle(advice, site);
    if (!advice.why_not.empty()) continue;
    Seconds longest_wait = 0;
    for (const std::string& name : base::split(queued.job.partition, ','))
      longest_wait = std::max(longest_wait, waits[name]);
    const Seconds planned = advice.prediction.planned;
    advice.time_min = soft_limit(planned, queued.job.request, longest_wait).value_or(0);
    if (advice.time_min == 0) {
      advice.why_not = soft_limit(planned, queued.job.request, 0, no_limit)
                           ? "an overrun could make a job wait too long"
                           : "may need its whole limit";
    } else if (!advice.from_user && queued.time_min < queued.job.request &&
               std::abs(advice.time_min - queued.time_min) < least_change * queued.time_min) {
      advice.time_min = queued.time_min;
    }
  }
}

}  // namespace perfcast::scheduler
