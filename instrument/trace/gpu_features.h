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

// The note of a probe that has given up waiting for a device.
inline constexpr const char* gpu_stall_note =
    "its GPU finished nothing for 10 s, so its loops may have been timed ahead of it";

}  // namespace perfcast::trace
