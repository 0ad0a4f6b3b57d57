// Which pending jobs may have a soft limit, and which one. No Slurm command is called here.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "scheduler/feed/controller.h"
#include "scheduler/feed/queue.h"
#include "scheduler/model/job_model.h"

namespace perfcast::scheduler {

struct LimitAdvice {
  QueuedJob queued;
  JobPrediction prediction;
  bool from_user = false;  // the prediction is the user's own
  bool is_ours = false;    // the feed set the TimeMin that the job has
  Seconds time_min = 0;    // what it should have from the feed; 0 for none
  std::string why_not;     // for a pending job that should have none
};

// An empty set admits all.
struct Pilot {
  std::set<std::string> partitions;
  std::set<std::string> accounts;

  // A job that may start in several partitions needs them all.
  bool admits(const QueuedJob& queued) const;
};

struct FeedSite {
  std::map<std::string, Partition> partitions;
  Pilot pilot;
  Seconds now = 0;
  Seconds lasting = 0;  // how long a decision may stand before the feed looks again
};

// Fills in `time_min` and `why_not`. It needs all pending jobs, also those outside the pilot.
void decide(std::vector<LimitAdvice>& jobs, const FeedSite& site);

}  // namespace perfcast::scheduler
