// Counts, sizes and shares as people read them.
#pragma once

#include <string>
#include <string_view>

namespace perfcast::base {

std::string count_text(double count);       // "912", "12.3k", "4.56G"
std::string bytes_text(double bytes);       // "912 B", "12.3 MiB"
std::string percent_text(double fraction);  // "4.2%", "37%"

// The noun for that many. Without `many`, the plural adds an s.
std::string noun_for(size_t count, std::string_view one, std::string_view many = {});
std::string counted(size_t count, std::string_view one, std::string_view many = {});  // "1 run", "2 runs"

}  // namespace perfcast::base
