// The jobs that Slurm's controller holds, and the one change that the feed makes to them.
#pragma once

#include <string>
#include <vector>

#include "scheduler/job.h"

namespace perfcast::scheduler {

// An array's pending tasks make one such job, as far as they are alike.
struct QueuedJob {
  Job job;             // its id is as scontrol takes it: "12", "12_3" or "12_[1-5,9]"
  std::string family;  // the number that an array's tasks share; else the job's own
  size_t tasks = 1;
  std::string account;
  std::string state;
  std::string reason;
  std::string comment;
  Seconds eligible = 0;  // 0 while it is not
  Seconds time_min = 0;  // 0 for none
  bool has_limit = true;
  bool has_deadline = false;
  bool has_reservation = false;
  bool is_batch = true;
  bool is_heterogeneous = false;
  bool has_siblings = false;  // another cluster of a federation may run it

  bool is_pending() const { return state == "PENDING"; }
  bool is_running() const { return state == "RUNNING"; }
  // Its tasks cannot be named in one request. The controller keeps an array's pending tasks in one record,
  // and makes a record for each task of a request that names only some of them.
  bool is_scattered() const;
};

// By falling priority, with the jobs that have ended in the last minutes. Throws Error.
std::vector<QueuedJob> read_queue();

// 0 clears it. Slurm ignores the change for a job that has started. Throws Error.
void set_time_min(const std::vector<std::string>& jobs, Seconds seconds);

}  // namespace perfcast::scheduler
