// Finds a job's processes on this node, also those that a daemon such as slurmstepd has started for it.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

namespace perfcast::collector {

struct Member {
  pid_t parent = 0;
  std::string name;
  bool is_fork = false;  // it has not started a program of its own, and so shares its parent's pages
  double started = 0;    // seconds since the boot
};

// A process belongs to the job if its parent does, or if it was started with the job's trace folder and this
// node's name in its environment.
class Members {
 public:
  Members(const std::string& trace_folder, const std::string& node);

  void add(pid_t id);
  const std::map<pid_t, Member>& find();

 private:
  bool has_job_environment(pid_t id) const;

  std::string folder_entry_;
  std::string node_;
  std::map<pid_t, Member> members_;
  std::map<pid_t, double> outsiders_;  // with their starts
};

// Of a file in /proc; empty where it cannot be read.
std::string proc_text(const std::string& path);
// Of "/proc/ID/NAME".
std::string proc_text(pid_t id, const char* name);

}  // namespace perfcast::collector
