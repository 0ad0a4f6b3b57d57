// Whether a process belongs to the job.
#pragma once

#include "instrument/guard/scratch.h"
#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

// Also under another of the probe's guards on this node, as srun gives each task its own.
bool belongs_to_job(pid_t id, Processes& processes, const Scratch& scratch);

}  // namespace perfcast::guard
