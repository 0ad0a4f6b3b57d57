// A job that is running now, as any process on any node can see it in its folder. Nothing here writes or
// locks.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/profile/traces.h"
#include "collector/store/run_folder.h"

namespace perfcast::collector {

struct RunningJob {
  std::filesystem::path folder;
  base::Run run;  // `started` leaves out srun's wait in the queue
  Outlook outlook;
  double elapsed = 0;
  double heartbeat = 0;           // the last, by the clock of the job's node
  double heartbeat_interval = 0;  // at most this long until the next
  // By our clock its heartbeat is long overdue: its node has died, it is suspended, or the clocks differ.
  bool is_silent = false;
};

// None where the job has ended or its owner is known to be dead. Throws Error for a run.json that cannot be
// read.
std::optional<RunningJob> find_running_job(const std::filesystem::path& folder);

// Oldest first. Folders that cannot be read are told to `warn`.
std::vector<RunningJob> find_running_jobs(const std::filesystem::path& store, const base::Warn& warn);

// Without the traces that have just gone.
Timeline timeline_so_far(const RunningJob& job);

}  // namespace perfcast::collector
