// The values of a T1 parameter, which are written in Python. No interpreter sees them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfcast::study {

// Reads lists, range(), list(), [EXPRESSION for NAME in VALUES if CONDITION] and their sums. Gives each value
// once, as it is spelt. Throws BadInput, naming any other form.
std::vector<std::string> t1_values(std::string_view text);

}  // namespace perfcast::study
