// Columns that only tell rows apart: job ids, run numbers and dates.
#pragma once

#include "base/table/table.h"

namespace perfcast::collector {

// By its name and its cells: "number" may count the rows or the particles.
bool only_labels_rows(const base::Table& table, size_t column);

// Such as "id", "job" or "Run". Only the values tell whether it numbers the runs.
bool may_name_a_serial(std::string_view name);

bool holds_dates(const base::Table& table, size_t column);

// For each row, whether it is one that sacct adds below a job's own, such as 123.batch. A step may be
// COMPLETED in a job that timed out.
std::vector<bool> rows_of_job_steps(const base::Table& table);

}  // namespace perfcast::collector
