#include "base/table/records.h"

#include <algorithm>
#include <new>

#include "base/text.h"

namespace perfcast::base {
namespace {

// libcsv grows its buffer by 128 bytes at a time unless told otherwise.
constexpr size_t buffer_step_bytes = 1 << 16;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// Removes and returns a line with its LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  size_t size = std::ranges::find_if(text, is_line_end) - text.begin();
  size += text.substr(size).starts_with("\r\n") ? 2 : 1;
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(line.size());
  return line;
}

bool is_rule(const std::string& cell) {
  return cell.size() >= 3 && cell.find_first_not_of("-=:+") == std::string::npos && cell[1] != ':' &&
         cell.find_first_of("-=") <= 1;
}

}  // namespace

size_t CsvRecord::filled_width() const {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

CsvRecords::CsvRecords(std::string_view text, char separator)
    : rest_(text), blanks_(std::string(" \t\r\n") + separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator);
  csv_set_blk_size(&parser_, buffer_step_bytes);
}

CsvRecords::~CsvRecords() { csv_free(&parser_); }

void CsvRecords::end_cell(void* bytes, size_t size, void* self) {
  auto& cells = static_cast<CsvRecords*>(self)->record_.cells;
  const std::string_view cell(static_cast<const char*>(bytes), size);
  // An apostrophe may guard padding that is part of the value.
  if (cells.size() <= max_columns)
    cells.emplace_back((cell.starts_with('\'') ? cell : trimmed(cell)).substr(0, max_cell_bytes + 1));
}

void CsvRecords::end_record(int /*terminator*/, void* self) {
  static_cast<CsvRecords*>(self)->record_ended_ = true;
}

// libcsv gets a line at a time, because it counts no lines itself.
void CsvRecords::parse_record() {
  record_.cells.clear();
  record_.after_gap = false;
  record_ended_ = false;
  bool begun = false;
  while (!record_ended_ && !rest_.empty()) {
    const std::string_view line = take_line(rest_);
    ++line_;
    if (!begun && (line.find_first_not_of(blanks_) == std::string_view::npos || trimmed(line) == R"("")")) {
      record_.after_gap = true;
      continue;
    }
    if (!begun) record_.line = line_;
    begun = true;
    if (csv_parse(&parser_, line.data(), line.size(), end_cell, end_record, this) != line.size()) {
      throw std::bad_alloc();
    }
  }
  if (record_ended_) return;
  // Strict only here: a stray quote inside a cell (5" disk) is harmless, one that never closes is not.
  csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  record_.open_quote = csv_fini(&parser_, end_cell, end_record, this) != 0;
  if (record_.open_quote) record_.cells.emplace_back("\"");
}

std::optional<CsvRecord> CsvRecords::next() {
  while (!rest_.empty()) {
    parse_record();
    const auto is_value = [](const std::string& cell) { return !cell.empty() && !is_rule(cell); };
    if (std::ranges::any_of(record_.cells, is_value)) return record_;
  }
  return std::nullopt;
}

}  // namespace perfcast::base
