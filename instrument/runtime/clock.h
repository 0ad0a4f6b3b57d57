// The clocks, in nanoseconds.
#pragma once

#include <cstdint>
#include <ctime>

namespace perfcast::runtime {

inline constexpr uint64_t millisecond = 1'000'000;
inline constexpr uint64_t second = 1000 * millisecond;

inline uint64_t read_clock(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * second + static_cast<uint64_t>(now.tv_nsec);
}

inline timespec as_timespec(uint64_t ns) {
  return {static_cast<time_t>(ns / second), static_cast<long>(ns % second)};
}

// A deadline for the calls that wait by the time of day.
inline timespec from_now(uint64_t ns) { return as_timespec(read_clock(CLOCK_REALTIME) + ns); }

}  // namespace perfcast::runtime
