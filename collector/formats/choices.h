// What the user says about a file of runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/run.h"
#include "base/time_unit.h"

namespace perfcast::collector {

struct ImportChoices {
  std::optional<std::string> metric;  // the column, metric or measurement that holds the time
  std::optional<std::string> callpath;
  std::optional<base::TimeUnit> unit;  // in place of the file's
  std::vector<std::string> columns;    // the parameters to keep; empty for those that the file shows
  base::Params shared;                 // parameters of all its runs, which the file lacks
};

// From the texts of --time, --unit and --columns. Throws BadInput.
ImportChoices choices_from(const std::optional<std::string>& metric, const std::optional<std::string>& unit,
                           const std::optional<std::string>& columns);

}  // namespace perfcast::collector
