// Runs a short command to its end, with no shell, and takes what it prints.
#pragma once

#include <string>
#include <string_view>

#include "base/process.h"

namespace perfcast::base {

struct Captured {
  int status = 0;  // as a shell reports it: 128 + N after signal N
  bool timed_out = false;
  std::string out;
  std::string err;
};

// The command is killed at the time-out, and when this process dies. Throws CannotStart.
Captured capture(Command command, double timeout_seconds, std::string_view input = {});

}  // namespace perfcast::base
