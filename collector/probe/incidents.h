// What happened in a probe that the user must know of, beside its times.
#pragma once

#include <string>
#include <vector>

#include "collector/job/job.h"
#include "collector/probe/contention.h"
#include "collector/probe/guard_notes.h"

namespace perfcast::collector {

struct Incidents {
  std::vector<std::string> held_back;   // commands and calls that would have acted outside the job
  std::vector<std::string> doubts;      // why the job takes longer than the probe shows, or may
  std::vector<std::string> hindrances;  // what the probe did that may be why the job, or a step, failed
  std::vector<ReadBack> read_back;
  bool is_read_back_by_utility = false;
  std::vector<std::string>
      drivers;              // programs that have read such a file, or the output, of one that they started
  std::string failed_step;  // the doubt that says so, if there is one
  bool is_out_of_memory = false;
  std::string memory_doubt;  // why what its processes hold gives no limit; or empty
  bool has_run_srun = false;
  Contention contention;

  // The hindrances as a sentence; empty if there are none.
  std::string suspicion() const;
};

Incidents incidents_in(const GuardNotes& notes, const std::optional<Ending>& ending);

}  // namespace perfcast::collector
