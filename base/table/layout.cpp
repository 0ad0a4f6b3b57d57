#include "base/table/layout.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/table/numbers.h"
#include "base/table/records.h"
#include "base/text.h"

namespace perfcast::base {
namespace {

// In the order that breaks a tie: a comma is the likeliest of them to be part of a value.
constexpr std::string_view separators = "\t;|,";
// Enough to see well past a preamble, and little beside reading the file.
constexpr size_t sample_rows = 200;
constexpr size_t sample_bytes = 1 << 20;
// The row that crosses sample_bytes is read to its end, but no further than this.
constexpr size_t max_sample_bytes = 8 << 20;

struct LeadingRows {
  std::vector<CsvRecord> rows;
  std::vector<CsvRecord> comments;
};

LeadingRows take_sample(std::string_view text, char separator) {
  LeadingRows sample;
  CsvRecords records(text, separator);
  while (sample.rows.size() < sample_rows && text.size() - records.bytes_left() < sample_bytes) {
    auto record = records.next();
    if (!record) break;
    if (record->line == 1 && record->cells.front().starts_with("sep=")) continue;
    (record->is_comment() ? sample.comments : sample.rows).push_back(std::move(*record));
  }
  return sample;
}

struct RowShape {
  size_t width = 0;         // the commonest number of cells
  size_t filled_width = 0;  // how far rows of that width hold values
};

// From the later half of the rows, where no title is.
RowShape shape_of(std::span<const CsvRecord> rows) {
  rows = rows.subspan(rows.size() / 2);
  std::map<size_t, size_t> counts;
  for (const CsvRecord& row : rows) ++counts[row.cells.size()];
  RowShape shape;
  size_t most = 0;
  for (const auto& [width, count] : counts) {
    if (count >= most) shape.width = width;
    most = std::max(most, count);
  }
  for (const CsvRecord& row : rows) {
    if (row.cells.size() == shape.width)
      shape.filled_width = std::max(shape.filled_width, row.filled_width());
  }
  return shape;
}

bool has_number(const CsvRecord& row) { return std::ranges::any_of(row.cells, looks_like_number); }

// Less is better: the rows that a separator cuts unlike the rest, then the quotes that it leaves inside
// cells.
using Misfit = std::pair<size_t, size_t>;

std::optional<Misfit> misfit_of(const LeadingRows& sample) {
  const size_t width = shape_of(sample.rows).width;
  if (width < 2) return std::nullopt;
  Misfit misfit;
  for (const CsvRecord& row : sample.rows) {
    misfit.first += row.cells.size() != width || row.open_quote;
    for (const std::string& cell : row.cells) misfit.second += std::ranges::count(cell, '"');
  }
  return misfit;
}

// "time" above "1,5" and "2,25" is one column, not a title above two.
bool is_one_column_of_numbers(std::span<const CsvRecord> rows) {
  const auto first_number = std::ranges::find_if(rows, has_number);
  const auto is_name = [](const CsvRecord& row) {
    return row.cells[0].find_first_of(separators) == std::string::npos;
  };
  return first_number != rows.begin() && first_number != rows.end() &&
         std::all_of(rows.begin(), first_number, is_name) &&
         std::all_of(first_number, rows.end(), has_number) &&
         std::ranges::all_of(rows, [](const CsvRecord& row) { return row.cells.size() == 1; });
}

char find_separator(std::string_view text) {
  const std::string_view first_line = trimmed(text.substr(0, text.find_first_of("\r\n")));
  if (first_line.size() == 5 && first_line.starts_with("sep=")) return first_line.back();
  char best = ',';
  std::optional<Misfit> least;
  for (const char separator : separators) {
    const LeadingRows sample = take_sample(text, separator);
    if (separator == ';' && is_one_column_of_numbers(sample.rows)) return separator;
    if (const auto misfit = misfit_of(sample); misfit && (!least || *misfit < *least)) {
      best = separator;
      least = misfit;
    }
  }
  return best;
}

size_t find_header(const LeadingRows& sample) {
  if (sample.rows.empty()) return 0;
  const RowShape shape = shape_of(sample.rows);
  const auto spans_table = [&](const CsvRecord& row) {
    return row.filled_width() >= shape.filled_width && row.filled_width() <= shape.width;
  };
  const auto values = std::ranges::find_if(sample.rows, [&](const CsvRecord& row) {
    return row.filled_width() >= shape.filled_width && has_number(row);
  });

  const CsvRecord* header = nullptr;
  const CsvRecord* widest = nullptr;
  for (auto row = sample.rows.begin(); row != values; ++row) {
    if (has_number(*row)) continue;
    if (!widest || row->filled_width() > widest->filled_width()) widest = &*row;
    if (!spans_table(*row)) continue;
    // A title can be as wide as a narrow table; then a gap sets the header apart from it.
    const auto is_header_after_gap = [&] {
      return values != sample.rows.end() && row + 1 == values && row->after_gap &&
             std::ranges::none_of(row->cells, &std::string::empty);
    };
    if (!header || is_header_after_gap()) header = &*row;
  }
  if (header) return header->line;

  // NumPy and gnuplot write the header as the last comment.
  const CsvRecord* comment = nullptr;
  for (const CsvRecord& row : sample.comments) {
    if (row.line < sample.rows.front().line) comment = &row;
  }
  if (comment && spans_table(*comment) && !has_number(*comment)) return comment->line;
  return widest ? widest->line : sample.rows.front().line;
}

}  // namespace

TableLayout find_layout(std::string_view text) {
  text = text.substr(0, max_sample_bytes);
  const char separator = find_separator(text);
  return {separator, find_header(take_sample(text, separator))};
}

}  // namespace perfcast::base
