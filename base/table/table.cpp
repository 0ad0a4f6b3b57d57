#include "base/table/table.h"

#include <fmt/core.h>
#include <iconv.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <memory>
#include <unordered_set>

#include "base/error.h"
#include "base/input.h"
#include "base/number.h"
#include "base/table/layout.h"
#include "base/table/numbers.h"
#include "base/table/records.h"
#include "base/text.h"

namespace perfcast::base {
namespace {

// With largest_table, these keep a table within about half a gigabyte of memory.
constexpr size_t max_rows = 1'000'000;
constexpr size_t max_cells = 10'000'000;

// The length of the leading part that is UTF-8 with no NUL.
size_t text_length(std::string& bytes) {
  iconv_t handle = iconv_open("UTF-8", "UTF-8");
  if (handle == reinterpret_cast<iconv_t>(-1)) throw Error(fmt::format("iconv: {}", std::strerror(errno)));
  const std::unique_ptr<void, int (*)(iconv_t)> converter(handle, iconv_close);
  char* in = bytes.data();
  size_t in_left = std::strlen(in);
  std::array<char, 1 << 16> scratch;
  for (bool more = true; more;) {
    char* out = scratch.data();
    size_t out_left = scratch.size();
    more = iconv(handle, &in, &in_left, &out, &out_left) != 0 && errno == E2BIG;
  }
  return in - bytes.data();
}

std::string read_text(Input& input) {
  std::string text;
  if (!input.read_into(text, largest_table)) {
    throw BadInput(
        fmt::format("{} holds more than {} MiB, the limit for a table", input.name(), largest_table >> 20),
        "keep fewer rows or columns");
  }
  return text;
}

void check_encoding(const std::string& source, std::string& text) {
  if (const size_t good = text_length(text); good < text.size()) {
    throw fault_at(
        source, 1 + std::count(text.data(), text.data() + good, '\n'),
        fmt::format("this is not UTF-8 text (byte 0x{:02X})", static_cast<unsigned char>(text[good])),
        "save the table as \"CSV UTF-8\"; workbooks, archives, UTF-16 and Latin-1 are not read");
  }
}

// Whether a spreadsheet or this reader would take the text, past any apostrophes, for more than a word.
bool is_special(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (text.empty()) return false;
  return std::strchr("=+-@#:", text.front()) || trimmed(text) != text || looks_like_number(text) ||
         text.starts_with("sep=") || text.starts_with(byte_order_mark);
}

void remove_guard(std::string& cell) {
  if (cell.starts_with('\'') && is_special(cell)) cell.erase(0, 1);
}

void append_row(std::string& csv, const std::vector<std::string>& cells, bool is_header) {
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) csv += ',';
    const bool guarded = (is_header || !parse_number(cell)) && is_special(cell);
    const std::string text = guarded ? "'" + cell : cell;
    if (text.find_first_of(",;|\t\r\n\"") == std::string::npos && !text.ends_with(' ')) {
      csv += text;
      continue;
    }
    const size_t start = csv.size();
    csv.resize(start + csv_write(nullptr, 0, text.data(), text.size()));
    csv_write(csv.data() + start, csv.size() - start, text.data(), text.size());
  }
  csv += '\n';
}

void check_record(const std::string& source, const CsvRecord& record) {
  if (record.open_quote) {
    throw fault_at(source, record.line, "a quote opens here and never closes",
                   "close it; a quote inside a quoted cell is written twice");
  }
  if (record.cells.size() > max_columns) {
    throw fault_at(source, record.line,
                   fmt::format("more than {} columns, the limit for a table", max_columns),
                   "keep fewer columns");
  }
  for (const std::string& cell : record.cells) {
    if (cell.size() <= max_cell_bytes) continue;
    throw fault_at(source, record.line,
                   fmt::format("the cell {} is longer than {} KiB", excerpt(cell), max_cell_bytes >> 10),
                   "shorten it, or look for a stray quote");
  }
}

// Nameless columns stay for now, so that cells keep their places.
void take_header(Table& table, CsvRecord header) {
  if (header.cells.front().starts_with("# "))
    header.cells.front() = std::string(trimmed(header.cells.front().substr(1)));
  header.cells.resize(header.filled_width());
  table.columns = std::move(header.cells);
  std::unordered_set<std::string_view> seen;
  for (std::string& name : table.columns) {
    if (looks_like_number(name)) {
      throw fault_at(table.source, header.line,
                     fmt::format("no header: {} is a number, not a column's name", excerpt(name)),
                     "put a row that names the columns first, such as: size,ranks,time");
    }
    remove_guard(name);
    if (!name.empty() && !seen.insert(name).second) {
      throw fault_at(table.source, header.line, fmt::format("two columns are named {}", excerpt(name)),
                     "rename or remove one");
    }
  }
}

// Below the header "#4,2.5" may be a row that was commented out, or a value.
bool is_remark(const Table& table, const CsvRecord& record) {
  if (!record.is_comment()) return false;
  const std::string& first = record.cells.front();
  if (first.starts_with("# ") || record.filled_width() == 1 || record.cells.size() < table.columns.size())
    return true;
  throw fault_at(table.source, record.line,
                 fmt::format("{} may be a value or start a comment", excerpt(first)),
                 "put a space after the # for a comment, or an apostrophe before it for a value");
}

BadInput nameless(const Table& table, size_t column, const std::string& cell, size_t line) {
  return fault_at(
      table.source, table.header_line,
      fmt::format("column {} has no name, but holds {} on line {}", column + 1, excerpt(cell), line),
      "name it, or remove it if it only numbers the rows");
}

// pandas and R number the rows in a nameless first column, with gaps after a filter. Sizes may stand there
// too, and must not be lost.
void check_row_numbers(const Table& table, std::vector<size_t> numbers) {
  constexpr size_t widest_mean_gap = 20;
  if (numbers.empty()) return;
  const size_t first = numbers.front();
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  const bool has_gaps = numbers.back() - numbers.front() >= numbers.size();
  const auto is_other_step = [&](size_t one, size_t next) { return next - one != numbers[1] - numbers[0]; };
  const bool is_series =
      numbers.size() > 2 && (std::ranges::all_of(numbers, std::has_single_bit<size_t>) ||
                             std::ranges::adjacent_find(numbers, is_other_step) == numbers.end());
  if ((table.columns.size() == 1 && numbers.front() > 0) ||
      (has_gaps &&
       (is_series || table.columns.size() == 1 || numbers.back() > widest_mean_gap * numbers.size())))
    throw nameless(table, 0, std::to_string(first), table.rows.front().line);
}

void take_row(Table& table, CsvRecord record, std::vector<size_t>& row_numbers) {
  const size_t width = table.columns.size();
  if (record.cells.size() < width || record.filled_width() > width) {
    const bool is_short = record.cells.size() < width;
    const size_t count = is_short ? record.cells.size() : record.filled_width();
    throw fault_at(
        table.source, record.line,
        fmt::format("the row ends with {} in column {}, but the header on line {} ends in column {}",
                    excerpt(record.cells[count - 1]), count, table.header_line, width),
        is_short ? "give every column a cell, even an empty one, or remove the row"
                 : "name every column, and put quotes around a value that holds the separator");
  }
  if (table.rows.size() == max_rows || (table.rows.size() + 1) * width > max_cells) {
    throw fault_at(table.source, record.line,
                   fmt::format("more than {} rows or {} cells, the limits for a table", max_rows, max_cells),
                   "keep fewer rows or columns");
  }
  Row& row = table.rows.emplace_back(Row{record.line, {}});
  row.cells.reserve(width);
  for (size_t column = 0; column < width; ++column) {
    std::string& cell = record.cells[column];
    if (!table.columns[column].empty()) {
      row.cells.push_back(std::move(cell));
    } else if (!cell.empty()) {
      const auto [end, failure] =
          std::from_chars(cell.data(), cell.data() + cell.size(), row_numbers.emplace_back());
      if (column > 0 || failure != std::errc() || end != cell.data() + cell.size())
        throw nameless(table, column, cell, row.line);
    }
  }
}

}  // namespace

std::optional<size_t> Table::find_column(std::string_view name) const {
  auto found = std::ranges::find(columns, name);
  if (found == columns.end()) {
    found = std::ranges::find_if(columns, [&](const std::string& column) {
      return column.size() == name.size() && strncasecmp(column.data(), name.data(), name.size()) == 0;
    });
  }
  if (found == columns.end()) found = std::ranges::find(columns, std::string(name) += parameter_mark);
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

BadInput too_large_for_memory(const std::string& path) {
  return BadInput(
      (path == "-" ? "standard input" : path) + " does not fit in the memory that this process may use",
      "split it, or raise the limit (ulimit -v)");
}

Table read_table(const std::string& path) try {
  Input input(path);
  return table_in(input.name(), read_text(input));
} catch (const std::bad_alloc&) {
  throw too_large_for_memory(path);
}

Table table_in(const std::string& source, std::string text) {
  check_encoding(source, text);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  const TableLayout layout = find_layout(text);
  if (layout.header_line == 0) {
    throw fault_at(source, 1, "there is no table here",
                   "give a row that names the columns, then a row for each run");
  }
  Table table{.source = source, .header_line = layout.header_line};
  CsvRecords records(text, layout.separator);
  std::vector<size_t> row_numbers;
  while (auto record = records.next()) {
    check_record(table.source, *record);
    if (record->line == table.header_line) {
      take_header(table, std::move(*record));
    } else if (record->line > table.header_line && !is_remark(table, *record)) {
      take_row(table, std::move(*record), row_numbers);
    }
  }
  std::erase(table.columns, "");
  check_row_numbers(table, std::move(row_numbers));
  respell_numbers(table, layout.separator);
  for (Row& row : table.rows) std::ranges::for_each(row.cells, remove_guard);
  return table;
}

std::string format_csv(const Table& table) {
  std::string csv;
  append_row(csv, table.columns, true);
  for (const Row& row : table.rows) append_row(csv, row.cells, false);
  return csv;
}

}  // namespace perfcast::base
