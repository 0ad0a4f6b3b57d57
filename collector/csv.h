// Runs from tables, and tables from runs.
#pragma once

#include <string>
#include <vector>

#include "base/table.h"
#include "collector/run.h"

namespace perfcast::collector {

// A run for each row, with only its status, seconds and parameters set. Throws BadInput.
std::vector<Run> runs_in(const base::Table& table, const std::string& time_column);

// The parameters, then the time, which is empty unless the run succeeded. Throws BadInput when a
// parameter has the time column's name.
base::Table table_of(const std::vector<Run>& runs, const std::string& time_column);

}  // namespace perfcast::collector
