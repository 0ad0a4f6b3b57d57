// A process's kernels and copies, summed, as the recorder's adapters. One thread at a time adds to them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfcast::runtime::cuda {

// In nanoseconds of one clock. Both are 0 where the GPU gave no time.
struct GpuSpan {
  uint64_t start;
  uint64_t end;
  uint32_t device;
};

// CUPTI holds back a long kernel's record while those of other threads come.
inline constexpr size_t remembered_stretches = 1 << 15;

enum class CopyDirection { to_device, to_host, on_device, between_devices, on_host };

// Hands the totals to the recorder; false when memory has run out.
bool start_totals();

// `name` is the kernel's symbol. The trace's reader demangles it, which takes a C++ library.
void add_launch(const char* name, uint64_t blocks, uint64_t threads_in_a_block, GpuSpan span);
void add_copy(CopyDirection direction, uint64_t bytes, GpuSpan span);

}  // namespace perfcast::runtime::cuda
