// The buffers in which CUPTI delivers its records: how large each is, and how many are still out.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfcast::runtime::cuda {

void start_buffers();

// Totals lag behind the device by about this.
uint64_t allowed_lag_ns();

// Without memory, CUPTI drops records and counts them.
void give_buffer(uint8_t** buffer, size_t* size, size_t* records);
// Its timed records took the device that long, from the first's start to the last's end.
void release_buffer(uint8_t* buffer, uint64_t records, uint64_t device_ns);

uint64_t buffers_given();
uint64_t buffers_released();

}  // namespace perfcast::runtime::cuda
