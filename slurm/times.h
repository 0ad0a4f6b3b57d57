// Moments, durations and time limits, as Slurm's commands print and take them. All are in seconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfcast::slurm {

// The request of a job that has none. Slurm's backfill, too, plans with a year for it.
inline constexpr int64_t no_limit = int64_t{365} * 86400;

// "2026-12-25T11:29:37" in this process's time zone, the same with "Z" or an offset, or seconds since 1970.
// Nothing for "Unknown", "None", "N/A" and any other text.
std::optional<int64_t> parse_moment(std::string_view text);

// As printed: "[DAYS-]HOURS:MINUTES:SECONDS" or "MINUTES:SECONDS". Nothing for any other text.
std::optional<int64_t> parse_elapsed(std::string_view text);

// The same, or `no_limit` for "UNLIMITED" and "Partition_Limit".
std::optional<int64_t> parse_limit(std::string_view text);

// What sbatch --time takes: MINUTES[:SECONDS], HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]].
// Infinite for 0, UNLIMITED and INFINITE, and nothing for any other text.
std::optional<double> parse_sbatch_time(std::string_view text);

// For sbatch --time, rounded up to whole minutes: "00:15:00" or "1-02:00:00".
std::string format_limit(double seconds);

}  // namespace perfcast::slurm
