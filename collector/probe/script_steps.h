// The scripts of a probed job and their steps, as its first guard reports them (instrument/guard/script/).
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/command/script_plan.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::collector {

// How much of the guard's own time is taken off the job's. A thread that is held costs the job nothing if it
// is waiting for a worker or a GPU anyway, so a limit must rest on the sure part alone.
enum class Discount { likely, sure };

struct StartedScript {
  size_t outer = 0;  // the script that has started it, from 1; 0 for none
  size_t steps_before = 0;
  std::string app;
  bool is_installed = false;  // a part of a tool such as pyenv
  std::shared_ptr<const ScriptPlan> plan;
};

// Times are seconds since 1970.
struct ScriptStep {
  enum class Fate { running, ended, ended_early, passed_over };

  size_t id = 0;
  size_t script = 0;  // from 1; 0 where the job's shell has turned into it
  // Turns of a loop that differ only in numbers which take equal steps.
  size_t series = 0;
  size_t turn = 0;
  std::vector<std::string> words;
  std::string app;
  double began = 0;
  double ended = 0;
  Fate fate = Fate::running;
  bool cannot_end_early = false;
  // These are known once it has ended.
  bool has_other_nodes = false;
  size_t inputs = 0;           // a hash of the names of the real files that it read
  bool reads_changed = false;  // a file that the job had written before,
  bool reads_false = false;    // and since it was cut off
  std::string unfinished_input;

  bool is_sleep() const { return app == "sleep"; }
  bool is_left_unfinished() const { return fate >= Fate::ended_early && !is_sleep(); }
};

struct Script {
  std::vector<StartedScript> scripts;
  std::vector<ScriptStep> steps;  // as they began; a step's id is its place, from 1
};

class ScriptNotes {
 public:
  explicit ScriptNotes(Discount discount) : discount_(discount) {}

  // Returns false for a note of another kind.
  bool take(trace::guard::Note kind, const std::string& text, const std::filesystem::path& scratch);
  const Script& script() const { return script_; }

 private:
  double read_clock(std::istream& fields) const;

  Discount discount_;
  Script script_;
  std::map<std::string, std::shared_ptr<const ScriptPlan>> plans_;
};

}  // namespace perfcast::collector
