// Chooses, among the processes on this node, those of a job that should get a signal.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "base/process.h"

namespace perfcast::collector {

struct Recipients {
  std::vector<base::Process> handlers;
  std::vector<base::Process> launchers;      // the outermost srun or mpirun of each branch
  std::vector<base::Process> rank_handlers;  // below those
  // Whether giving it to every process would end one: of them all, and of those below a launcher.
  bool would_kill = false;
  bool would_kill_a_rank = false;
};

// This node's processes at one moment.
class ProcessTree {
 public:
  explicit ProcessTree(int signal);

  // Without Perfcast's own.
  std::vector<base::Process> children_of(pid_t parent) const;
  // The first processes that a daemon, such as Slurm's, has started here for the job with that folder.
  std::vector<base::Process> tasks_of(const std::filesystem::path& folder) const;

  Recipients recipients_below(const std::vector<base::Process>& roots) const;

 private:
  struct Path {
    bool is_launched = false;
    bool is_served = false;  // A process further up gets the signal, and sees to this one.
  };

  void visit(const base::Process& process, Path path, Recipients& found) const;

  int signal_;
  std::multimap<pid_t, base::Process> children_;
};

}  // namespace perfcast::collector
