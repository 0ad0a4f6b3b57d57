// Tells the collector that srun has started the job's tasks, and how long it waited in Slurm's queue for
// that.
#pragma once

namespace perfcast::runtime {

// Call it before main. It acts only in srun and in the first task of a step.
void mark_step(const char* trace_folder);

}  // namespace perfcast::runtime
