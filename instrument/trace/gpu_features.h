// The names of the features of kind `system` that each GPU has, such as "gpu0_busy_seconds".
#pragma once

#include <cstdint>

namespace perfcast::trace {

inline constexpr int most_devices = 16;

enum class DeviceMeasure : uint8_t { busy_seconds, peak_memory_bytes, utilisation, joules };
inline constexpr const char* device_endings[] = {"_busy_seconds", "_peak_memory_bytes", "_utilisation",
                                                 "_joules"};

// In which one of NCCL's kernels ran. They mostly wait for other ranks.
inline constexpr const char* gpu_communication_seconds = "gpu_communication_seconds";

}  // namespace perfcast::trace
