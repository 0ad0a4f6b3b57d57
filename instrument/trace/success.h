// Exit statuses with which a probed job, or any program in it, has succeeded as with 0.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace perfcast::trace {

// Numbers, each between spaces.
inline constexpr const char* success_variable = "PERFCAST_SUCCESS";

inline bool is_success(int exit_status) {
  const char* listed = std::getenv(success_variable);
  return exit_status == 0 || (listed && std::string_view(listed).find(" " + std::to_string(exit_status) +
                                                                      " ") != std::string_view::npos);
}

}  // namespace perfcast::trace
