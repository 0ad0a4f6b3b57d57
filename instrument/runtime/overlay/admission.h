// Decides whether the overlay would be in force inside a program that the job is about to start.
#pragma once

#include "instrument/runtime/overlay/path.h"

namespace perfcast::overlay {

// The first line of a script.
struct Interpreter {
  std::array<char, 256> line;  // as much as Linux reads
  const char* program = nullptr;
  const char* argument = nullptr;
};

// `file` is the routed path of the program that the job calls `name`. A script is admitted with `interpreter`
// set, which must be admitted in turn. A refusal is EPERM, and is written down for the probe to report.
int admit(const char* file, const char* name, char* const* arguments, Interpreter& interpreter);

}  // namespace perfcast::overlay
