// What to tell the user of a job whose progress was not found.
#pragma once

#include <string>
#include <string_view>

namespace perfcast::collector {

// A pattern for --progress that reads a number which rises from line to line; empty if there is none.
std::string suggest_pattern(std::string_view output);

// Its last few lines that hold text, each indented and with its end.
std::string last_lines(std::string_view output);

}  // namespace perfcast::collector
