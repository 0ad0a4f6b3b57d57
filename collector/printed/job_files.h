// Looks through /proc at a job's processes on this node: what they are, and which logs they write.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/process.h"

namespace perfcast::collector {

// Those that descend from that process, but for Perfcast's own.
std::vector<base::Process> job_processes(pid_t ancestor);
std::vector<std::string> words_of(pid_t process);
// What it has read and what it holds in memory, which both grow while a job starts.
double bytes_taken_by(pid_t process);
// A file that it has open is read as it sees it, which under the guard may be a changed copy. Empty on
// failure.
std::string read_as_seen_by(pid_t process, const std::filesystem::path& file);

class JobLogs {
 public:
  struct Text {
    std::string name;
    std::string bytes;
  };

  // Finds the files that they write, and lets go of those that they have closed. What `ancestor` has handed
  // down is written by others too, so only a standard stream counts, from now on.
  void look(const std::vector<base::Process>& processes, pid_t ancestor);
  // What has been added to each. Of a flood it gives only the end.
  std::vector<Text> read_new();

 private:
  struct Log {
    std::string name;
    base::Descriptor file;  // none once it has shown itself to be no text
    off_t offset = 0;
  };

  std::map<std::pair<dev_t, ino_t>, Log> logs_;
};

}  // namespace perfcast::collector
