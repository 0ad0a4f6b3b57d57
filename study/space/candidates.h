// Configurations that a table lists.
#pragma once

#include "base/table/table.h"
#include "base/run.h"

namespace perfcast::study {

// The column's name as the table spells it. Throws BadInput.
const std::string& column_named(const base::Table& table, const std::string& name);

// Whether the configuration has each of the values, as the same number or the same word.
bool has_values(const collector::Params& configuration, const collector::Params& values);

}  // namespace perfcast::study
