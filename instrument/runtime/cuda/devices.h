// Each GPU that the process has used: its busy time, and from NVML its memory, utilisation and energy.
#pragma once

#include <cstdint>

#include "instrument/runtime/cuda/totals.h"

namespace perfcast::runtime::cuda {

// Hands them to the recorder.
void start_devices();

// From one thread at a time.
void add_busy_span(GpuSpan span);

// Asks NVML, if that is due. From one thread, and never from inside a call of CUDA's.
void sample_devices();

}  // namespace perfcast::runtime::cuda
