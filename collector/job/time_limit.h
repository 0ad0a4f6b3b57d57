// When a running job will be stopped: by --timeout, or at the end of its allocation.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/job/running_job.h"

namespace perfcast::collector {

struct TimeLimit {
  double seconds = 0;  // since the run's start
  double given = 0;    // the limit as the user knows it, which for Slurm counts from the allocation's start
  std::string slurm_job;  // empty for --timeout
};

// Asks squeue, since SLURM_JOB_END_TIME is missing before Slurm 23.02, may hold a soft limit, and stays as it
// is when an administrator extends the job. The variable serves only where squeue does not answer.
class TimeLimits {
 public:
  // One call of squeue for all the jobs. The pause before it asks again grows with their age, as every array
  // job may be asking; `is_urgent` shortens it.
  void refresh(const std::vector<RunningJob>& jobs, bool is_urgent = false);

  // The earlier of the two.
  std::optional<TimeLimit> of(const RunningJob& job) const;
  // Whether Slurm says that the job's allocation is over.
  bool has_ended(const RunningJob& job) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Allocation {
    std::string cluster;
    double started = 0;  // seconds since 1970
    bool is_over = false;
    std::optional<double> limit_seconds;
    double used_seconds = 0;  // at `answered_`; a suspended job uses none
  };

  const Allocation* allocation_of(const RunningJob& job) const;
  std::optional<TimeLimit> slurm_limit_of(const RunningJob& job) const;

  std::map<std::string, std::optional<Allocation>> allocations_;  // of every job that was asked for
  Clock::time_point asked_;
  Clock::time_point answered_;
};

}  // namespace perfcast::collector
