// The columns of a table of sacct's, as its header shows them, and its rows' cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scheduler/logs/log_stream.h"
#include "scheduler/logs/sacct/record.h"

namespace perfcast::scheduler {

using SacctCells = std::vector<std::string_view>;

struct SacctColumn {
  std::string name;            // in lower case; empty after the last delimiter of `sacct -p`
  SacctField field = nullptr;  // none for a column that is not used
  // Users' own text, in which sacct escapes neither the delimiter nor a line break.
  bool is_free_text = false;
  size_t start = 0;  // these two of fixed width
  size_t width = 0;
};

struct SacctLayout {
  char delimiter = ' ';  // a blank for fixed width
  std::vector<SacctColumn> columns;

  explicit SacctLayout(std::string_view header);

  bool has(SacctField field) const;
  size_t known_columns() const;
  // At every delimiter, those in free text too.
  SacctCells split(std::string_view text) const;
  // Without the blanks around it, and a spreadsheet's quotes.
  std::string text_of(std::string_view cell) const;
};

// For the stream's last line. Fixed-width output has a rule under its header, which shows the columns' widths
// and is read too. Throws BadInput if a needed column is missing.
SacctLayout read_sacct_layout(std::string_view header, LogStream& stream, const std::string& source);

}  // namespace perfcast::scheduler
