// A probe with --in-place has no supervisor, as it must work where ptrace does not. This keeps its other
// promise: that no process is left.
#pragma once

#include "instrument/guard/invocation.h"
#include "instrument/guard/scratch.h"

namespace perfcast::guard {

// Returns the job's status, as waitpid gave it.
int keep_in_place(const Invocation& invocation, Scratch& scratch, pid_t perfcast);

// What a job's first process leaves running gets this long to end by itself, as `tee` does.
inline constexpr double straggler_seconds = 0.5;

}  // namespace perfcast::guard
