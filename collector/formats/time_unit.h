// Times in other units than seconds. A time that is exported and imported again is the same number, so that
// the store knows it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time_unit.h"

namespace perfcast::collector {

using base::TimeUnit;

// In any letter case.
std::optional<TimeUnit> unit_named(std::string_view name);

// Nothing unless the text is a number, and the result finite.
std::optional<double> seconds_from(std::string_view number, TimeUnit unit);
std::string number_in(TimeUnit unit, double seconds);

// The decimal number times ten to that power.
std::string shifted_decimal(std::string_view number, int power);

}  // namespace perfcast::collector
