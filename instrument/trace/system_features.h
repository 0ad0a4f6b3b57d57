// The names of the features of kind `system`, which the runtime and the collector both measure.
#pragma once

namespace perfcast::trace {

inline constexpr const char* cpu_seconds = "cpu_seconds";
inline constexpr const char* gpu_seconds = "gpu_seconds";  // in which a kernel or a copy ran
inline constexpr const char* peak_memory_bytes = "peak_memory_bytes";
inline constexpr const char* read_bytes = "read_bytes";
inline constexpr const char* written_bytes = "written_bytes";

}  // namespace perfcast::trace
