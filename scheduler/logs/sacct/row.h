// One row of a table of sacct's. Its free text may hold delimiters and line breaks, so the other columns'
// forms (an id, a time, a count) have to show where each cell ends.
#pragma once

#include <optional>

#include "scheduler/logs/sacct/layout.h"

namespace perfcast::scheduler {

struct SacctRow {
  SacctRecord record;
  // The text can also be cut so that it is another user's, partition's or the like.
  bool is_ambiguous = false;
};

// Nothing if the text does not fit the columns.
std::optional<SacctRow> parse_sacct_row(std::string_view text, const SacctLayout& layout);

// Whether the line fits the columns before the first free text, as the first line of a row does.
bool opens_sacct_row(std::string_view line, const SacctLayout& layout);

}  // namespace perfcast::scheduler
