// The text of a table, cut into records of cells by libcsv.
#pragma once

#include <csv.h>

#include <optional>
#include <string_view>

#include "base/table/table.h"

namespace perfcast::base {

// Room for tens of thousands of features in one export.
constexpr size_t max_columns = 50'000;
constexpr size_t max_cell_bytes = 64 << 10;

struct CsvRecord : Row {
  bool after_gap = false;   // an empty row comes before it
  bool open_quote = false;  // the text ended inside a quoted cell

  // The number of cells up to the last that holds something.
  size_t filled_width() const;
  bool is_comment() const { return cells.front().starts_with('#'); }
};

class CsvRecords {
 public:
  CsvRecords(std::string_view text, char separator);
  ~CsvRecords();
  CsvRecords(const CsvRecords&) = delete;
  CsvRecords& operator=(const CsvRecords&) = delete;

  // The next record that is neither empty nor a rule ("-----"). Cells past max_columns + 1 are dropped, and
  // bytes past max_cell_bytes + 1.
  std::optional<CsvRecord> next();
  size_t bytes_left() const { return rest_.size(); }

 private:
  static void end_cell(void* bytes, size_t size, void* self);
  static void end_record(int terminator, void* self);
  void parse_record();

  csv_parser parser_{};
  std::string_view rest_;
  std::string blanks_;  // what a line with no value may hold
  size_t line_ = 0;
  CsvRecord record_;
  bool record_ended_ = false;
};

}  // namespace perfcast::base
