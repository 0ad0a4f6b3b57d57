// Tables: the one reader of CSV and TSV as people and spreadsheets save them, and the writer.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace perfcast::base {

struct Row {
  size_t line = 0;                 // in the file, from 1
  std::vector<std::string> cells;  // one for each column
};

// Ends the name of a column that is a parameter, though it looks like something else: "run (parameter)".
inline constexpr std::string_view parameter_mark = " (parameter)";

struct Table {
  std::string source;  // the file's name, for messages
  size_t header_line = 0;
  std::vector<std::string> columns;
  std::vector<Row> rows;

  // The column of that name; an exact match wins over one in another letter case or with the mark.
  std::optional<size_t> find_column(std::string_view name) const;
};

// Reads a plain or compressed file, or standard input for "-". Throws BadInput.
// Cells come back trimmed and otherwise as spelt ("007"), except that a number in a local
// spelling ("1,5") comes back in the form that parse_number reads.
// Rows with no value at all are left out, and so is the nameless column in which pandas and R number the
// rows. docs/tables.md has the forms and the limits.
Table read_table(const std::string& path);

// For a reader that has run out of memory.
BadInput too_large_for_memory(const std::string& path);

inline constexpr size_t largest_table = 64 << 20;  // bytes

// The same for a file's bytes, which a caller has read to tell their format.
Table table_in(const std::string& source, std::string text);

// CSV that read_table gives back unchanged, and in which no text is a formula to a spreadsheet.
// Text that could be misread gets a leading apostrophe, which read_table takes off.
std::string format_csv(const Table& table);

}  // namespace perfcast::base
