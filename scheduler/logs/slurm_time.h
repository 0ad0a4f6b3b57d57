// Moments and durations as Slurm's commands print them.
#pragma once

#include <optional>
#include <string_view>

#include "scheduler/job.h"

namespace perfcast::scheduler {

// "2026-12-25T11:29:37" in this process's time zone, the same with "Z" or an offset, or seconds since 1970.
// Nothing for "Unknown", "None", "N/A" and any other text.
std::optional<Seconds> parse_slurm_moment(std::string_view text);

// "[DAYS-]HOURS:MINUTES:SECONDS" or "MINUTES:SECONDS". Nothing for any other text.
std::optional<Seconds> parse_slurm_duration(std::string_view text);

// A duration, or `no_limit` for "UNLIMITED" and "Partition_Limit".
std::optional<Seconds> parse_slurm_limit(std::string_view text);

}  // namespace perfcast::scheduler
