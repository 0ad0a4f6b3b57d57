// How each node of a job comes by a meter of its memory (collector/memory/). It needs only libc.
//
// Perfcast meters the node on which it starts the job. On any other, the first process of each step starts
// `perfcast-meter FOLDER`, as Slurm kills all that a step has started when it ends. One of a node's meters
// measures, and the others stand by. They tell each other by claims, which are abstract sockets: no other
// node sees one, and it goes with its holder.
#pragma once

namespace perfcast::trace {

inline constexpr const char* meter_program = "perfcast-meter";
// Several of Slurm's nodes may share a host.
inline constexpr const char* node_variable = "SLURMD_NODENAME";

enum class MeterClaim { whole_job, step, measuring };

// A descriptor that holds the claim for this node; -1 if another holds it.
int claim_meter(const char* trace_folder, MeterClaim claim);

// Unless this node has one for this step. `neighbour` is the path of a file in the meter's folder. The meter
// is no child of the caller, and has its claim as standard input.
void start_meter(const char* neighbour, const char* trace_folder);

}  // namespace perfcast::trace
