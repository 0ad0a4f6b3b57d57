// The names of the features of kind `system`, which the runtime and the collector both measure.
#pragma once

namespace perfcast::trace {

inline constexpr const char* cpu_seconds = "cpu_seconds";
inline constexpr const char* gpu_seconds = "gpu_seconds";  // in which a kernel or a copy ran
// The peak of all the job's processes on a node together. Its least, most and sum are over nodes.
inline constexpr const char* node_memory_bytes = "node_memory_bytes";
inline constexpr const char* peak_memory_bytes = "peak_memory_bytes";
inline constexpr const char* read_bytes = "read_bytes";
inline constexpr const char* written_bytes = "written_bytes";

}  // namespace perfcast::trace
