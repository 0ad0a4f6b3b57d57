// Durations with colons, as Slurm spells them. Each caller accepts a part of this one grammar.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace perfcast::base {

struct ClockText {
  double seconds = 0;
  bool has_days = false;
  size_t fields = 0;         // after the days: 1 to 3
  size_t longest_field = 0;  // in characters
  bool has_fraction = false;
  bool overflows = false;  // it has 60 minutes or seconds, or more
};

// MINUTES[:SECONDS], HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]. Nothing for any other text.
std::optional<ClockText> parse_clock_text(std::string_view text);

}  // namespace perfcast::base
