// The memory of a job on each of its nodes, as files in its trace folder.
//
// HOST,NODE.memory has a line "SECONDS BYTES OWN_BYTES RESERVED_BYTES" for each new peak, and in a probe for
// each change, with seconds since 1970. The line "killed" says that the kernel has killed a process for lack
// of memory, and "srun" that the job has run srun.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/memory/gauge.h"

namespace perfcast::collector {

struct MemorySample {
  double seconds = 0;
  MemoryLevel level;
};

struct NodeMemory {
  std::string host;
  std::vector<MemorySample> samples;
  bool was_killed = false;
  bool has_run_srun = false;

  double peak() const;
};

// Never throws: a line that cannot be written is lost.
class MemoryLog {
 public:
  MemoryLog(const std::filesystem::path& trace_folder, const std::string& node);

  void add(const MemoryLevel& level);
  void note_kill() const { append("killed"); }
  void note_srun();
  // As it does in a probe.
  bool takes_changes() const { return changes_left_ > 0; }

 private:
  void append(const std::string& line) const;

  std::filesystem::path file_;
  size_t changes_left_;
  MemoryLevel last_;
  double peak_ = 0;
  bool has_noted_srun_ = false;
};

// Empty where the job has run srun and none of its tasks was seen, as for a static program: the rest of the
// job would pass for the whole.
std::vector<NodeMemory> read_memory_logs(const std::filesystem::path& trace_folder);

}  // namespace perfcast::collector
