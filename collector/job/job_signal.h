// Gives a signal to those of a job's processes that handle it, and to none that it would kill.
//
// The first process on each branch of the tree that handles it gets it. Launchers and shells are passed over,
// but for a shell with a trap. srun and mpirun carry USR1 and USR2 to other nodes, but give them to every
// process there. Where that would kill one, a step of ours makes the same choice on each node.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "collector/job/running_job.h"

namespace perfcast::collector {

struct Delivery {
  std::vector<std::string> recipients;  // the program of each process that got it
  std::string gap;                      // why ranks on other nodes may not have
};

// `owner` is the process that has started the job.
Delivery signal_job(const RunningJob& job, pid_t owner, int signal);

// For that step: to the job's processes on this node that do not descend from its owner. Returns their
// programs.
std::vector<std::string> signal_tasks_here(const std::filesystem::path& folder, int signal);

// That the job with this folder has been told to save its state, by one of these or by Slurm.
void note_signalled(const std::filesystem::path& folder);
bool was_signalled(const std::filesystem::path& folder);

}  // namespace perfcast::collector
