// Tells a step that failed from a test that said no. A script goes on after either, and may exit with 0.
#pragma once

#include <optional>
#include <string>

#include "instrument/guard/scratch.h"
#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

class Failures {
 public:
  explicit Failures(Scratch& scratch) : scratch_(scratch) {}

  // For any process but the job's first. `status` is waitpid's, and `parent` null for an orphan.
  void ended(const GuardedProcess& process, GuardedProcess* parent, int status);
  void chore_failed(const GuardedProcess& process, const std::string& text);
  // Notes a test or chore that failed, unless the job went on to work.
  void job_ended(const GuardedProcess& first);

 private:
  struct Doubtful {
    std::string text;
    double since;             // without the guard's delay
    double work_seconds = 0;  // that have followed
  };

  void count_work(const GuardedProcess& process);

  Scratch& scratch_;
  bool has_worked_ = false;
  std::optional<Doubtful> chore_;
  std::optional<Doubtful> test_;  // or a command that a program has tried: any work will do after it
};

// As cmake does, to learn what the compiler has.
bool tries_commands_out(std::string_view name);

// Whether the process only serves others, so that a job is over without it.
bool is_servant(const GuardedProcess& process);

}  // namespace perfcast::guard
