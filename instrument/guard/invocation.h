// The guard's command line:
//
//   perfcast-guard SCRATCH [--NAME[=VALUE]]... -- COMMAND...
//   perfcast-guard SCRATCH --sweep        removes all that the probe has left on this node
//   perfcast-guard SCRATCH --hold         stands in for a command that is held back
//   perfcast-guard SCRATCH --pass         for a step that is passed over, and leaves its input to the script
#pragma once

#include <string>
#include <vector>

namespace perfcast::guard {

struct Invocation {
  enum class Mode {
    task,      // a launcher's daemon has started it
    first,     // Perfcast has started it
    in_place,  // the same, and it only sees to it that no process is left
    sweep,     // From here on there is no command.
    hold,
    pass,
  };

  std::string scratch;
  Mode mode = Mode::task;
  std::string launch;  // as in Program
  double delay = 0;    // of its launcher
  // What Slurm would have done for a task, but cannot do in the job's view of the files.
  std::string folder;
  std::string input;  // in the notation of srun
  std::string output;
  std::string errors;
  bool appends = false;
  std::vector<std::string> command;
};

// Throws std::invalid_argument.
Invocation parse_invocation(const std::vector<std::string>& words);

// From this program's path to the "--" before the command.
std::vector<std::string> words_before_command(const Invocation& invocation);

const std::string& guard_path();

}  // namespace perfcast::guard
