// The ended jobs that a model remembers, and which of them were known at a given moment.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "scheduler/job.h"

namespace perfcast::scheduler {

// A job as the model sees it, and as its file holds it. Names are only compared, so hashes stand for them.
struct JobFacts {
  Seconds submit = 0;
  Seconds end = 0;
  uint64_t user = 0;
  uint32_t name = 0;    // 0 for none
  uint32_t family = 0;  // the name without its digits: "step12" and "step13" are of one family
  uint16_t partition = 0;
  uint16_t qos = 0;
  float request = 0;
  float procs = 0;
  float gpus = 0;
  float run = 0;
  float ending = 0;
};

// What is known at submission; `end`, `run` and `ending` stay 0.
JobFacts facts_at_submission(const Job& job);
JobFacts facts_at_end(const Job& job);
// Whether the job stopped before its work was done, so that its run time is only a lower bound.
bool is_cut_short(const JobFacts& ended);

class JobHistory {
 public:
  void add(const JobFacts& job);

  // In the order in which they were added.
  const std::vector<JobFacts>& jobs() const { return jobs_; }
  // The user's jobs that had ended by then, by end.
  std::span<const JobFacts> known(uint64_t user, Seconds moment) const;

  // Keeps the latest `in_all` jobs, and each user's latest `per_user`.
  void trim(size_t in_all, size_t per_user);

 private:
  std::vector<JobFacts> jobs_;
  std::unordered_map<uint64_t, std::vector<JobFacts>> by_user_;
};

}  // namespace perfcast::scheduler
