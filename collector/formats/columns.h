// What each column of a table of runs is for.
#pragma once

#include "base/table/table.h"
#include "collector/formats/choices.h"
#include "collector/formats/heading.h"
#include "collector/formats/outcome.h"

namespace perfcast::collector {

// The columns in which an export has its lower bounds, so that its times are timings to any reader.
inline constexpr const char* status_column = "status";
inline constexpr const char* lower_bound_column = "at_least";

struct ColumnRoles {
  enum class Tool { none, hyperfine, optuna };

  Tool tool = Tool::none;
  std::vector<size_t> times;  // those that may be the time; it is known if there is one
  Heading time_heading;
  std::optional<size_t> lower_bound;
  std::optional<size_t> unit;       // of each row's time
  std::vector<StateColumn> states;  // words before exit codes, which say less
  std::vector<size_t> parameters;
  std::vector<size_t> passed_over;  // those left out by their look, and not by a tool's rule or a choice
};

// Throws BadInput for a chosen parameter that the table lacks.
ColumnRoles roles_of(const base::Table& table, const ImportChoices& choices);

// The column's name without base::parameter_mark.
std::string parameter_name(const std::string& column);

}  // namespace perfcast::collector
