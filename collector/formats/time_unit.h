// Times in other units than seconds. Only their decimal point moves, so a time that is exported and imported
// again is the same number, and the store knows it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfcast::collector {

// The unit's power of ten: -3 for "ms" or "milliseconds".
std::optional<int> unit_power(std::string_view unit);

// The decimal number times ten to that power.
std::string shifted_decimal(std::string_view number, int power);

}  // namespace perfcast::collector
