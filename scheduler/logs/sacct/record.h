// What one record of sacct means, whichever form it was printed in.
#pragma once

#include <string>

#include "scheduler/logs/job_log.h"

namespace perfcast::scheduler {

// Each field as `sacct -P` spells it; empty where the output lacks it.
struct SacctRecord {
  std::string job_id, job_id_raw;
  std::string user, uid;
  std::string job_name, partition, qos, state;
  std::string submit, eligible, start, end;
  std::string elapsed, elapsed_raw, suspended;
  std::string timelimit, timelimit_raw;
  std::string ncpus, req_cpus, nnodes, alloc_tres;

  const std::string& id() const { return job_id.empty() ? job_id_raw : job_id; }
  bool operator==(const SacctRecord&) const = default;
};
using SacctField = std::string SacctRecord::*;

// squeue spells a state and a list of resources in the same way.
EndState ending_of(std::string_view state);
int64_t gpus_in(std::string_view tres);

// "17", "17_3", "17_[1-9%2]", "17+0", "17.batch".
bool is_job_id(std::string_view text);
// Whether sacct could have printed that text for the field.
bool may_hold(SacctField field, std::string_view text);

// Whether its times and counts read as such, which they do not once its cells have slipped.
bool is_aligned(const SacctRecord& record);

// Adds the job, or counts the row as skipped. A step is part of its job, and is neither.
void add_sacct_record(const SacctRecord& record, size_t line, JobLog& log);

}  // namespace perfcast::scheduler
