// What /proc says that a process on this node is doing, and would do with a signal.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace perfcast::collector {

struct ProcessState {
  bool is_stopped = false;  // by a signal or a debugger
  double age_seconds = 0;
  double cpu_seconds = 0;  // with that of the children that it has waited for
};

// None once it has gone.
std::optional<ProcessState> state_of_process(pid_t id);

enum class Disposition {
  fatal,
  ignored,
  handled,  // or blocked, as for sigwait
};

Disposition disposition_of(pid_t id, int signal);

std::vector<std::string> words_of_process(pid_t process);
// As it was started with; empty where it is not set, or cannot be read.
std::string variable_of_process(pid_t process, const std::string& name);

bool is_shell_process(pid_t process);

// As in the names of traces.
std::string this_host();

}  // namespace perfcast::collector
