#include "scheduler/logs/sacct/table.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "scheduler/logs/sacct/row.h"

namespace perfcast::scheduler {
namespace {

// Of one row. A script that is given to sbatch --wrap may be long.
constexpr size_t most_row_lines = 2000;
constexpr size_t most_row_bytes = 1 << 20;
// Where lines that belong to no row follow one, its end is looked for among so many.
constexpr size_t most_tried_lines = 16;
// A line of free text may name two columns by chance, but hardly this many.
constexpr size_t columns_of_a_later_header = 4;

// Gathers the lines of each row. A row ends only where the next one begins, as its last cell may go on.
class RowReader {
 public:
  RowReader(SacctLayout layout, JobLog& log) : layout_(std::move(layout)), log_(log) {}

  void take(std::string_view line, size_t number) {
    if (base::trimmed(line).empty()) {
      if (lines_ > 0 && has_room_for(line)) append(line);
      return;
    }
    if (is_empty_row(line)) return finish_row();
    std::optional<SacctRow> alone = parse_sacct_row(line, layout_);
    if (continues_row(line, alone)) return append(line);
    finish_row();
    text_ = line;
    first_line_ = number;
    lines_ = 1;
    row_ = std::move(alone);
    is_parsed_ = true;
  }

  void finish_row() {
    if (lines_ == 0) return;
    if (row()) {
      add(row_, first_line_);
    } else {
      add_apart();
    }
    lines_ = 0;
  }

  void change_layout(SacctLayout layout) {
    finish_row();
    layout_ = std::move(layout);
  }

 private:
  // As a spreadsheet writes one.
  bool is_empty_row(std::string_view line) const {
    return line.size() + 1 == layout_.columns.size() &&
           line.find_first_not_of(layout_.delimiter) == std::string_view::npos;
  }

  bool has_room_for(std::string_view line) const {
    return lines_ < most_row_lines && text_.size() + line.size() < most_row_bytes;
  }

  bool continues_row(std::string_view line, const std::optional<SacctRow>& alone) {
    if (lines_ == 0 || !has_room_for(line) || line.starts_with("sacct: ")) return false;
    if (std::ranges::none_of(layout_.columns, &SacctColumn::is_free_text)) return false;
    // Where rows start with free text, nothing marks a start: a row goes on until it has all its cells.
    if (layout_.columns.front().is_free_text)
      return !row() || !(is_job_id(row_->record.id()) || is_whole()) ||
             (!alone && layout_.columns.back().is_free_text);
    if (alone && is_job_id(alone->record.id())) return false;
    // Ids may have been replaced by words, to hide them.
    const bool may_open_row = (alone && is_aligned(alone->record)) || opens_sacct_row(line, layout_);
    return !may_open_row || !is_whole();
  }

  bool is_whole() { return row() && is_aligned(row_->record); }

  void append(std::string_view line) {
    (text_ += '\n') += line;
    ++lines_;
    is_parsed_ = is_parsed_ && line.empty();
  }

  const std::optional<SacctRow>& row() {
    if (!std::exchange(is_parsed_, true))
      row_ = parse_sacct_row(std::string_view(text_).substr(0, text_.find_last_not_of('\n') + 1), layout_);
    return row_;
  }

  void add(const std::optional<SacctRow>& row, size_t line) {
    if (!row) {
      log_.skip("cells that do not match the header", line);
    } else if (row->is_ambiguous) {
      log_.skip("a delimiter in free text, which leaves it unclear where the other cells are", line);
    } else {
      add_sacct_record(row->record, line, log_);
    }
  }

  // The lines make no row together: the first few may, and each of the others stands alone.
  void add_apart() {
    const std::string_view text = text_;
    const auto line_end = [&](size_t from) { return std::min(text.find('\n', from), text.size()); };
    size_t taken = line_end(0);
    for (size_t lines = 1, end = taken; lines < most_tried_lines && end < text.size(); ++lines) {
      end = line_end(end + 1);
      if (parse_sacct_row(text.substr(0, end), layout_)) taken = end;
    }
    add(parse_sacct_row(text.substr(0, taken), layout_), first_line_);
    size_t number = first_line_ + std::ranges::count(text.substr(0, taken), '\n');
    for (; taken < text.size(); taken = line_end(taken + 1)) {
      const std::string_view line = text.substr(taken + 1, line_end(taken + 1) - taken - 1);
      ++number;
      if (!base::trimmed(line).empty()) add(parse_sacct_row(line, layout_), number);
    }
  }

  SacctLayout layout_;
  JobLog& log_;
  std::string text_;  // of the row so far
  size_t first_line_ = 0;
  size_t lines_ = 0;
  std::optional<SacctRow> row_;
  bool is_parsed_ = false;  // `row_` is what `text_` gives
};

// No header has a digit, and every job has.
bool is_later_header(std::string_view line) {
  return !line.empty() && line.find_first_of("0123456789") == std::string_view::npos &&
         is_sacct_header(line) && SacctLayout(line).known_columns() >= columns_of_a_later_header;
}

}  // namespace

bool is_sacct_header(std::string_view line) {
  // A pasted command line names the columns too.
  return SacctLayout(line).known_columns() >= 2 && line.find("sacct") == std::string_view::npos;
}

void read_sacct_table(std::string_view header, LogStream& stream, JobLog& log) {
  RowReader reader(read_sacct_layout(header, stream, log.source), log);
  while (const auto line = stream.next_line()) {
    // Outputs of several months are often joined into one file.
    if (is_later_header(*line)) {
      reader.change_layout(read_sacct_layout(*line, stream, log.source));
    } else {
      reader.take(*line, stream.line());
    }
  }
  reader.finish_row();
}

}  // namespace perfcast::scheduler
