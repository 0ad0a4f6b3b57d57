// A job's processes, each with its totals at the last reading and what it did since the one before.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/process.h"
#include "forecast/running/stall.h"

namespace perfcast::forecast {

struct Member {
  SeenProcess seen;  // with the last activity that its trace has shown
  int ranks = 0;
  pid_t local_id = 0;  // 0 on another node
  double started = 0;
  ProcessTotals totals;
  bool is_traced = true;
  bool is_output = false;  // the matches of --progress
  bool is_fresh = false;   // The last reading has brought news of it.
  int moves = 0;           // the readings at which it had made progress
};

// By the name of the trace, or the id of a process that has none.
using Roster = std::map<std::string, Member>;

// Those that have ended are not read again.
void read_traces(const std::vector<std::filesystem::path>& files, Roster& roster);

// For those of `processes` that have none of these traces, and are neither shells, launchers nor utilities.
// All that they show is their CPU time and their bytes read and written.
void read_untraced(const std::vector<base::Process>& processes,
                   const std::vector<std::filesystem::path>& files, Roster& roster);

}  // namespace perfcast::forecast
