// The units of time, and their names.
#pragma once

#include <optional>
#include <string_view>

namespace perfcast::base {

// Whole numbers, so that a conversion can be exact.
struct TimeUnit {
  std::string_view name = "seconds";
  int factor = 1;
  int power = 0;  // of ten

  bool operator==(const TimeUnit&) const = default;
};

// For a name in lower case: "ms", "msec", "milliseconds", "h", "hrs".
std::optional<TimeUnit> time_unit(std::string_view name);

}  // namespace perfcast::base
