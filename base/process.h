// Starting a child process, and finding the processes that descend from this one.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace perfcast::base {

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  // set on top of this process's
  std::filesystem::path output;                    // takes both of its streams; empty to share ours
  int input = -1;                                  // a descriptor for its standard input; -1 to share ours
  int signal_at_our_death = 0;
  std::filesystem::path errors;        // takes its standard error, in place of `output`
  std::vector<std::string> hidden;     // it inherits no variable whose NAME= starts with one of these
  std::array<int, 2> streams{-1, -1};  // descriptors for its output and its errors; -1 to share ours
};

// The program is missing or cannot be run. `exit_status` is what a shell would report.
struct CannotStart : Error {
  CannotStart(const std::string& what, int status) : Error(what), exit_status(status) {}
  int exit_status;
};

// Returns once the child runs its program, with the given signals blocked.
pid_t start(const Command& command, const sigset_t& blocked);

// The value of a variable in this process's environment; empty where it is not set.
std::string variable_text(const std::string& name);

// The file that starting this word would run.
std::optional<std::filesystem::path> find_program(const std::string& word);

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  std::string name;
  bool zombie = false;
  unsigned long long start_tick = 0;  // tells it from a later process of the same id
};

std::optional<Process> find_process(pid_t id);
std::vector<Process> descendants(pid_t ancestor);

}  // namespace perfcast::base
