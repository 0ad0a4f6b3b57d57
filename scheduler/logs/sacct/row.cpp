#include "scheduler/logs/sacct/row.h"

#include <algorithm>

#include "base/text.h"

namespace perfcast::scheduler {
namespace {

// In one row's free text. This bounds the search.
constexpr size_t most_extra_delimiters = 2000;

SacctRecord record_of(const SacctCells& cells, const SacctLayout& layout) {
  SacctRecord record;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (const SacctField field = layout.columns[i].field) record.*field = layout.text_of(cells[i]);
  }
  return record;
}

// Makes one cell of that one and the `more` after it.
void join(SacctCells& cells, size_t first, size_t more) {
  cells[first] = {cells[first].begin(), cells[first + more].end()};
  cells.erase(cells.begin() + first + 1, cells.begin() + first + more + 1);
}

// With --delimiter=, the items of a TRES list come apart. Each list ends with its count of nodes.
void join_tres_lists(SacctCells& cells) {
  const auto key = [](std::string_view item) { return item.substr(0, item.find('=')); };
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].starts_with("billing=") && !cells[i].starts_with("cpu=")) continue;
    size_t last = i;
    while (last + 1 < cells.size() && key(cells[last + 1]) != cells[last + 1] &&
           !key(cells[last]).starts_with("node") && key(cells[last + 1]) != "billing") {
      ++last;
    }
    join(cells, i, last - i);
  }
}

bool fits(std::string_view cell, const SacctColumn& column, const SacctLayout& layout) {
  if (column.is_free_text) return true;
  if (cell.find('\n') != std::string_view::npos) return false;
  if (column.name.empty()) return base::trimmed(cell).empty();
  if (column.field == &SacctRecord::submit && base::trimmed(cell).empty())
    return false;  // Every job has one.
  return !column.field || may_hold(column.field, layout.text_of(cell));
}

// These tell two free texts apart where they stand side by side.
bool starts_as_usual(std::string_view cell, const SacctColumn& column) {
  if (column.name == "workdir") return cell.empty() || cell.starts_with('/');
  if (column.name != "submitline") return true;
  const std::string_view program = cell.substr(0, cell.find(' '));
  return cell.empty() || program.ends_with("sbatch") || program.ends_with("srun") ||
         program.ends_with("salloc");
}

// The ways to give each column one piece, and each column of free text any number of further ones.
class Cuts {
 public:
  Cuts(const SacctCells& pieces, const SacctLayout& layout, bool usual_starts)
      : pieces_(pieces),
        columns_(layout.columns),
        extra_(pieces.size() - columns_.size()),
        can_end_((columns_.size() + 1) * (extra_ + 1)) {
    can_end_[place(columns_.size(), extra_)] = true;
    for (size_t column = columns_.size(); column-- > 0;) {
      bool rest_fits = false;
      for (size_t used = extra_ + 1; used-- > 0;) {
        rest_fits = (rest_fits && columns_[column].is_free_text) || can_end_[place(column + 1, used)];
        const std::string_view piece = pieces[column + used];
        can_end_[place(column, used)] = rest_fits && fits(piece, columns_[column], layout) &&
                                        (!usual_starts || starts_as_usual(piece, columns_[column]));
      }
    }
  }

  bool any() const { return can_end_[place(0, 0)]; }

  // Each free text in turn as short, or as long, as it can be. Every other way lies between these two.
  SacctCells cells(bool longest) const {
    SacctCells cells;
    for (size_t column = 0, used = 0; column < columns_.size(); ++column) {
      const char* const begin = pieces_[column + used].begin();
      if (columns_[column].is_free_text) {
        if (longest) used = extra_;
        while (!can_end_[place(column + 1, used)]) used = longest ? used - 1 : used + 1;
      }
      cells.emplace_back(begin, pieces_[column + used].end());
    }
    return cells;
  }

 private:
  size_t place(size_t column, size_t used) const { return column * (extra_ + 1) + used; }

  const SacctCells& pieces_;
  const std::vector<SacctColumn>& columns_;
  size_t extra_;
  std::vector<bool> can_end_;  // whether the rest fits, from a column on, after so many further pieces
};

std::optional<SacctRow> delimited_row(std::string_view text, const SacctLayout& layout) {
  SacctCells pieces = layout.split(text);
  const size_t columns = layout.columns.size();
  if (pieces.size() > columns + most_extra_delimiters) return std::nullopt;
  if (pieces.size() > columns && layout.delimiter == ',') join_tres_lists(pieces);
  if (pieces.size() < columns) return std::nullopt;
  // Whatever is wrong with such a row is then named by the one who reads its record.
  if (pieces.size() == columns && text.find('\n') == std::string_view::npos)
    return SacctRow{record_of(pieces, layout)};
  for (const bool usual_starts : {true, false}) {
    const Cuts cuts(pieces, layout, usual_starts);
    if (!cuts.any()) continue;
    SacctRow row{record_of(cuts.cells(false), layout)};
    SacctRecord other = record_of(cuts.cells(true), layout);
    other.job_name = row.record.job_name;  // A name is only compared, so its start serves as well.
    row.is_ambiguous = other != row.record;
    return row;
  }
  return std::nullopt;
}

// A line break takes one place, like any other byte.
std::optional<SacctRow> fixed_row(std::string_view text, const SacctLayout& layout) {
  const bool is_joined = text.find('\n') != std::string_view::npos;
  SacctCells cells;
  for (const SacctColumn& column : layout.columns) {
    const size_t end = column.start + column.width;
    if (end < text.size() && text[end] != ' ') return std::nullopt;
    cells.push_back(text.substr(std::min(column.start, text.size()), column.width));
    if (is_joined && !column.is_free_text && cells.back().find('\n') != std::string_view::npos)
      return std::nullopt;
  }
  const SacctColumn& last = layout.columns.back();
  if (is_joined && text.size() > last.start + last.width + 1) return std::nullopt;
  return SacctRow{record_of(cells, layout)};
}

}  // namespace

std::optional<SacctRow> parse_sacct_row(std::string_view text, const SacctLayout& layout) {
  return layout.delimiter == ' ' ? fixed_row(text, layout) : delimited_row(text, layout);
}

bool opens_sacct_row(std::string_view line, const SacctLayout& layout) {
  const SacctCells pieces = layout.split(line);
  if (layout.delimiter == ' ' || layout.columns[0].is_free_text || pieces.size() < 2) return false;
  for (size_t i = 0; i < std::min(pieces.size(), layout.columns.size()); ++i) {
    const SacctColumn& column = layout.columns[i];
    if (column.is_free_text) return true;
    const bool is_id = column.field == &SacctRecord::job_id || column.field == &SacctRecord::job_id_raw;
    if (is_id ? !is_job_id(layout.text_of(pieces[i])) : !fits(pieces[i], column, layout)) return false;
  }
  return true;
}

}  // namespace perfcast::scheduler
