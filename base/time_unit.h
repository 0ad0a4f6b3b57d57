// The units of time, their names, and numbers in them.
#pragma once

#include <optional>
#include <string>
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
// In any letter case.
std::optional<TimeUnit> unit_named(std::string_view name);

// Nothing unless the text is a number, and the result finite.
std::optional<double> seconds_from(std::string_view number, TimeUnit unit);
// seconds_from gives the very same seconds back, so that the store knows a run that was exported.
std::string number_in(TimeUnit unit, double seconds);

// The decimal number times ten to that power.
std::string shifted_decimal(std::string_view number, int power);

}  // namespace perfcast::base
