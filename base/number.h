// Numbers as text.
#pragma once

#include <optional>
#include <string_view>

namespace perfcast::base {

// The finite decimal number that the whole text spells ("007", "+1.5", "1e-9"), if it is one.
std::optional<double> parse_number(std::string_view text);

}  // namespace perfcast::base
