// Counts, sizes and shares as people read them.
#pragma once

#include <string>

namespace perfcast::base {

std::string count_text(double count);       // "912", "12.3k", "4.56G"
std::string bytes_text(double bytes);       // "912 B", "12.3 MiB"
std::string percent_text(double fraction);  // "4.2%", "37%"

}  // namespace perfcast::base
