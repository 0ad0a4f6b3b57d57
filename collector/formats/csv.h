// Runs from tables, and tables from runs.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/table/table.h"
#include "base/time_unit.h"
#include "collector/formats/choices.h"
#include "collector/formats/objectives.h"
#include "collector/formats/packed_runs.h"

namespace perfcast::collector {

struct TableRuns {
  PackedRuns runs;
  std::vector<size_t> rows;             // each run's place in the table
  std::vector<std::string> parameters;  // in the table's order
  std::set<std::string> others;         // the columns that are neither those nor the time
  std::string time;                     // its column
  base::TimeUnit unit;
};

// A run for each row, but for jobs' steps and those that are still waiting or running. `other_measure` is a
// column that is no parameter. Throws BadInput.
TableRuns runs_of_table(const base::Table& table, const ImportChoices& choices, const base::Warn& warn,
                        std::optional<size_t> other_measure = {});

// The same with no other choice, and no warning.
std::vector<base::Run> runs_in(const base::Table& table, const std::string& time_column);

// The parameters, then the time, which is empty unless the run succeeded. If there are lower bounds, the
// status and the bound follow, and then the objectives. Throws BadInput when a parameter has the time
// column's name.
base::Table table_of(const std::vector<base::Run>& runs, const std::string& time_column,
                     const RunObjectives& objectives);

}  // namespace perfcast::collector
