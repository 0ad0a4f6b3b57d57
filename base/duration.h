// Durations as users type them and as people read them.
#pragma once

#include <string>
#include <string_view>

namespace perfcast::base {

// About 32 years: longer than any job, and safe to count in nanoseconds.
inline constexpr double longest_duration_seconds = 1e9;

// Seconds from "90", "90s", "0.5s", "200ms", "10m", "1h30m", "2 days", "1:30:00", "1-12:00:00" or "0 days
// 00:01:02.5". Reads what format_duration writes. Throws BadInput, also for "10:30", which may be minutes or
// hours.
double parse_duration(std::string_view text);

// "850ms", "3.1s", "14m 20s", "2h 05m", "3d 04h".
std::string format_duration(double seconds);

}  // namespace perfcast::base
