// The names of the features of kind `gpu`: a kernel's name or a copy's direction, then one of these endings.
#pragma once

#include <string_view>

namespace perfcast::trace {

inline constexpr const char* launches_ending = ".launches";
inline constexpr const char* seconds_ending = ".seconds";
inline constexpr const char* threads_ending = ".threads";  // summed over launches
inline constexpr const char* grid_ending = ".grid";        // the most blocks in a launch
inline constexpr const char* block_ending = ".block";      // the most threads in a block

inline constexpr const char* copy_prefix = "copy:";
inline constexpr const char* copies_ending = ".copies";
inline constexpr const char* bytes_ending = ".bytes";

// It is a size, where the others are running totals.
inline bool is_gpu_size(std::string_view name) {
  return name.ends_with(grid_ending) || name.ends_with(block_ending);
}

}  // namespace perfcast::trace
