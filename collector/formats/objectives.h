// What studies have measured of runs beside their time, as exports have it.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace perfcast::collector {

// By a run's id, and then by name.
using RunObjectives = std::map<std::string, std::map<std::string, double>>;

// A table's column whose name starts so holds an objective, and is no parameter.
inline constexpr std::string_view objective_prefix = "objective:";

}  // namespace perfcast::collector
