// What the guards of a probe have reported so far (instrument/trace/guard_protocol.h).
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "collector/probe/guard_delays.h"
#include "collector/probe/script_steps.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::collector {

// A file that the job has written since it was cut off, and then read. Times are seconds since 1970.
struct ReadBack {
  std::string name;
  double begun = 0;  // 0 if unknown
  double read = 0;
};

// By their real names. The system's own are left out.
struct UsedFiles {
  std::set<std::string> inputs;  // as they were before the job: read, run or looked at
  std::set<std::string> outputs;
  std::set<std::string> folders;  // as in Note::folder
  std::set<std::string> absent;

  bool has_all_inputs() const {
    return std::max({inputs.size(), folders.size(), absent.size()}) <= trace::guard::most_noted_files;
  }
};

class GuardNotes {
 public:
  explicit GuardNotes(std::filesystem::path scratch) : scratch_(std::move(scratch)) {}

  void read_new();

  // Each text once, in the order of reading.
  std::vector<std::string> operator[](trace::guard::Note kind) const;
  const GuardDelays& delays(Discount discount) const {
    return discount == Discount::likely ? delays_ : copy_delays_;
  }
  const Script& script(Discount discount) const {
    return (discount == Discount::likely ? steps_ : slowest_steps_).script();
  }
  const std::vector<ReadBack>& read_back() const { return read_back_; }
  const UsedFiles& files() const { return files_; }
  // Whether every guard that is still running has said so.
  bool all_have_obeyed(trace::guard::Directive order) const;

 private:
  struct Guard {
    std::streamoff read_bytes = 0;
    std::string obeyed;
  };

  void take(const std::string& guard, const std::string& line);

  std::filesystem::path scratch_;
  std::map<std::string, Guard> guards_;
  std::map<trace::guard::Note, std::vector<std::string>> texts_;
  std::vector<ReadBack> read_back_;
  UsedFiles files_;
  GuardDelays delays_;
  GuardDelays copy_delays_;
  ScriptNotes steps_{Discount::likely};
  ScriptNotes slowest_steps_{Discount::sure};
};

}  // namespace perfcast::collector
