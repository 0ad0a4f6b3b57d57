// A moment on the user's clock and calendar, for fmt's "{:%F %R}".
#pragma once

#include <ctime>

namespace perfcast::base {

inline std::tm local_time(std::time_t moment) {
  std::tm fields{};
  localtime_r(&moment, &fields);
  return fields;
}

}  // namespace perfcast::base
