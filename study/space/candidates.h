// Configurations that a table lists.
#pragma once

#include "base/run.h"
#include "base/table/table.h"

namespace perfcast::study {

// The column's name as the table spells it. Throws BadInput.
const std::string& column_named(const base::Table& table, const std::string& name);

// Whether the configuration has each of the values, as the same number or the same word.
bool has_values(const base::Params& configuration, const base::Params& values);

}  // namespace perfcast::study
