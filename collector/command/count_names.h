// The names that users give to a count of ranks, nodes, threads or GPUs.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace perfcast::collector {

// Each is a regular expression for a whole name, in any letter case.
inline constexpr const char* rank_names = "(n|num)?_?(mpi_?)?(ranks|procs|processes|tasks)|np";
inline constexpr const char* node_names = "(n|num)?_?nodes";
inline constexpr const char* ranks_per_node_names = "ppn|n?(ranks|tasks)_per_node";
inline constexpr const char* thread_names = "(omp_?)?(n|num)?_?threads";
inline constexpr const char* core_names = "(n|num)?_?(cores|cpus)";
inline constexpr const char* gpu_names = "(n|num)?_?gpus";

// Those that usually count ranks, GPUs, cores, nodes or threads, in that order: the finer measure of a job's
// width comes first.
std::vector<std::string> usual_counts(const std::set<std::string>& names);

}  // namespace perfcast::collector
