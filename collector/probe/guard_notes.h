// What the guards of a probe have reported so far (instrument/trace/guard_protocol.h).
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "collector/probe/guard_delays.h"
#include "collector/probe/script_steps.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::collector {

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
  GuardDelays delays_;
  GuardDelays copy_delays_;
  ScriptNotes steps_{Discount::likely};
  ScriptNotes slowest_steps_{Discount::sure};
};

}  // namespace perfcast::collector
