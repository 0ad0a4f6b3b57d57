// The words in which `run --eta` and `watch` give an estimate.
#pragma once

#include <string>

#include "forecast/eta_reader.h"

namespace perfcast::cli {

std::string done_text(const forecast::Interval& eta, double elapsed);  // "37%"
std::string interval_text(const forecast::Interval& eta,
                          double elapsed);                            // of the time left: "1m 58s to 2m 25s"
std::string end_text(const forecast::Interval& eta, double elapsed);  // "14:32", "Mon 14:32" or "2027-01-09"

std::string limit_text(const collector::TimeLimit& limit);  // "its Slurm limit of 1h 00m"
// "will overrun its Slurm limit of 1h 00m by about 12m 10s", or empty.
std::string overrun_text(const forecast::Interval& eta, const collector::TimeLimit& limit);
// The limit that would do: "--time=01:30:00" or "--timeout 95s".
std::string enough_text(const forecast::Interval& eta, const collector::TimeLimit& limit);

}  // namespace perfcast::cli
