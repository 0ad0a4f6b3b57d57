#include "workloads/bsp_density/point_file.h"

#include <fmt/format.h>

#include <numeric>

#include "base/input.h"
#include "base/number.h"
#include "base/table/layout.h"
#include "base/table/numbers.h"
#include "base/table/records.h"
#include "base/text.h"

namespace perfcast::workloads::bsp {
namespace {

// Rank 0 holds the text and its numbers at once.
constexpr size_t max_text_bytes = size_t{4} << 30;
constexpr size_t longest_line_bytes = 16 << 20;
// Cells become numbers in pieces of at least this much text, which is enough to settle what "1,234" means.
constexpr size_t piece_bytes = 1 << 20;

using ChooseColumns = std::function<std::vector<size_t>(const PointFile&)>;

std::string whole_text(base::Input& input) {
  std::string text;
  size_t line_bytes = 0;
  base::Barren barren;
  const auto check = [&](std::string_view block) {
    if (block.find('\0') != std::string_view::npos) {
      throw base::BadInput(input.name() + " is not UTF-8 text",
                           "save the points as \"CSV UTF-8\"; workbooks, archives and UTF-16 are not read");
    }
    const size_t line_end = block.find_last_of("\r\n");
    line_bytes = line_end == std::string_view::npos ? line_bytes + block.size() : block.size() - line_end;
    if (line_bytes > longest_line_bytes) {
      throw base::BadInput(
          fmt::format("{} has a line longer than {} MiB", input.name(), longest_line_bytes >> 20),
          "give each point a line of its own");
    }
    if (block.find_first_of("0123456789") != std::string_view::npos) barren = {};
    barren.add(std::ranges::count(block, '\n'), block.size(), input.name());
  };
  if (!input.read_into(text, max_text_bytes, check)) {
    throw base::BadInput(fmt::format("{} holds more than {} GiB of text", input.name(), max_text_bytes >> 30),
                         "keep fewer rows, columns or digits");
  }
  if (text.starts_with(base::byte_order_mark)) text.erase(0, base::byte_order_mark.size());
  return text;
}

class PointReader {
 public:
  PointReader(PointFile& file, char separator) : file_(file), separator_(separator) {
    piece_.source = file.source;
  }

  // The first row says which places of a row are columns. True if it names them, and so is no point.
  bool take_columns(base::CsvRecord first, const ChooseColumns& choose) {
    const bool is_header = std::ranges::none_of(first.cells, base::looks_like_number);
    if (first.cells[0].starts_with("# "))
      first.cells[0] = std::string(base::trimmed(first.cells[0].substr(1)));
    first_line_ = first.line;
    for (size_t place = 0; place < first.cells.size(); ++place) {
      if (first.cells[place].empty()) continue;
      places_.push_back(place);
      file_.names.push_back(is_header ? first.cells[place] : "");
    }
    file_.used = choose(file_);
    file_.points.axes = file_.used.size();
    if (file_.used.size() > max_axes) {
      throw base::fault_at(file_.source, first.line, fmt::format("more than {} columns, the limit", max_axes),
                           "pick some with --columns");
    }
    takes_all_ = file_.used.size() == places_.size();
    for (const size_t column : file_.used)
      piece_.columns.push_back(is_header ? file_.names[column] : std::to_string(places_[column] + 1));
    return is_header;
  }

  void take_point(base::CsvRecord record) {
    check_shape(record);
    base::Row& row = piece_.rows.emplace_back(base::Row{record.line});
    row.cells.reserve(file_.used.size());
    for (const size_t column : file_.used) row.cells.push_back(std::move(record.cells[places_[column]]));
  }

  void convert_piece() {
    const size_t before = file_.points.values.size();
    if (!append_numbers(false)) {
      file_.points.values.resize(before);
      base::respell_numbers(piece_, separator_);
      append_numbers(true);
    }
    piece_.rows.clear();
  }

 private:
  void check_shape(const base::CsvRecord& record) const {
    if (record.open_quote)
      throw base::fault_at(file_.source, record.line, "a quote opens here and never closes",
                           "close or remove it");
    if (record.cells.size() <= places_.back() || record.filled_width() > places_.back() + 1) {
      throw base::fault_at(file_.source, record.line,
                           fmt::format("the row ends in column {}, but line {} ends in column {}",
                                       record.filled_width(), first_line_, places_.back() + 1),
                           "give every row a number in every column");
    }
    for (size_t place = 0; takes_all_ && places_.size() <= places_.back() && place < places_.back();
         ++place) {
      if (record.cells[place].empty() || std::ranges::binary_search(places_, place)) continue;
      throw base::fault_at(file_.source, first_line_,
                           fmt::format("column {} is empty here, but holds {} on line {}", place + 1,
                                       base::excerpt(record.cells[place]), record.line),
                           "fill it in, or remove the column if it only numbers the rows");
    }
  }

  // Stops at a cell that is no plain number, which is an error if `must`.
  bool append_numbers(bool must) {
    for (const base::Row& row : piece_.rows) {
      for (size_t axis = 0; axis < row.cells.size(); ++axis) {
        const auto number = base::parse_number(row.cells[axis]);
        if (number) {
          file_.points.values.push_back(*number);
          continue;
        }
        if (!must) return false;
        throw base::fault_at(
            file_.source, row.line,
            fmt::format("{} in column {} is not a finite number", base::excerpt(row.cells[axis]),
                        base::excerpt(piece_.columns[axis])),
            "remove the row, or pick other columns with --columns; cells are separated by commas, "
            "tabs or semicolons");
      }
    }
    return true;
  }

  PointFile& file_;
  char separator_;
  size_t first_line_ = 0;
  std::vector<size_t> places_;  // of the columns, in a row that may also have empty cells
  bool takes_all_ = true;
  base::Table piece_;
};

// pandas writes this as the header of a frame whose columns have no names.
bool counts_from_zero(const base::CsvRecord& row) {
  size_t next = 0;
  return row.cells.size() > 1 && std::ranges::all_of(row.cells, [&](const std::string& cell) {
           return cell == std::to_string(next++);
         });
}

PointFile read_point_file(const std::string& path, const ChooseColumns& choose, const base::Warn& warn) {
  base::Input input(path);
  const std::string text = whole_text(input);
  const base::TableLayout layout = base::find_layout(text);
  PointFile file{input.name()};
  PointReader reader(file, layout.separator);
  base::CsvRecords records(text, layout.separator);
  size_t left_at_piece = text.size();
  while (auto record = records.next()) {
    if (layout.header_line == 0 || record->line < layout.header_line) continue;
    if (record->line == layout.header_line) {
      if (counts_from_zero(*record))
        warn(fmt::format("{}:{} is read as a point; remove it if it numbers the columns", file.source,
                         record->line));
      if (reader.take_columns(*record, choose)) continue;
    }
    if (record->is_comment() &&
        (record->cells[0].starts_with("# ") || record->cells.size() < file.names.size()))
      continue;
    reader.take_point(std::move(*record));
    if (left_at_piece - records.bytes_left() < piece_bytes || records.bytes_left() < piece_bytes) continue;
    reader.convert_piece();
    left_at_piece = records.bytes_left();
  }
  reader.convert_piece();
  if (file.points.values.empty())
    throw base::BadInput(file.source + " has no points", "give a row of numbers for each point");
  return file;
}

std::vector<size_t> every_column(const PointFile& file) {
  std::vector<size_t> all(file.names.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

bool has_header(const PointFile& file) { return !file.names.front().empty(); }

size_t column_named(const PointFile& file, const std::string& name) {
  const auto column = base::Table{.columns = file.names}.find_column(name);
  if (!column || name.empty()) {
    throw base::BadInput(fmt::format("{} has no column {}", file.source, base::excerpt(name)),
                         has_header(file) ? fmt::format("its columns are {}", fmt::join(file.names, ", "))
                                          : fmt::format("give numbers from 1 to {}", file.names.size()));
  }
  if (std::ranges::count(file.names, file.names[*column]) > 1) {
    throw base::BadInput(fmt::format("{} has two columns named {}", file.source, base::excerpt(name)),
                         "rename or remove one");
  }
  return *column;
}

std::vector<size_t> listed_columns(const PointFile& file, const std::string& list) {
  std::vector<size_t> used;
  for (const std::string& item : base::split(list, ',')) {
    const std::string name(base::trimmed(item));
    const double number = base::parse_number(name).value_or(0);
    const bool is_place = number >= 1 && number <= file.names.size() && number == static_cast<size_t>(number);
    used.push_back(is_place ? static_cast<size_t>(number) - 1 : column_named(file, name));
    if (std::ranges::count(used, used.back()) > 1)
      throw base::BadInput(fmt::format("--columns has {} twice", base::excerpt(name)),
                           "give each column once");
  }
  return used;
}

std::vector<size_t> matching_columns(const PointFile& file, const PointFile& training) {
  if (file.names == training.names) return training.used;
  if (has_header(file) && has_header(training)) {
    std::vector<size_t> used;
    used.reserve(training.used.size());
    for (const size_t column : training.used) used.push_back(column_named(file, training.names[column]));
    return used;
  }
  if (file.names.size() == training.names.size()) return training.used;
  if (file.names.size() == training.used.size()) return every_column(file);
  throw base::BadInput(fmt::format("the number of columns is {} in {}, but {} in {}", file.names.size(),
                                   file.source, training.names.size(), training.source),
                       "give both the same columns");
}

}  // namespace

PointFile read_points(const std::string& path, const std::string& columns, const base::Warn& warn) {
  const auto choose = [&](const PointFile& file) {
    return columns.empty() ? every_column(file) : listed_columns(file, columns);
  };
  return read_point_file(path, choose, warn);
}

PointFile read_points_like(const std::string& path, const PointFile& training, const base::Warn& warn) {
  return read_point_file(path, [&](const PointFile& file) { return matching_columns(file, training); }, warn);
}

}  // namespace perfcast::workloads::bsp
