#include "collector/printed/known_lines.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "collector/output/progress_pattern.h"

namespace perfcast::collector {

std::optional<double> KnownLines::take(const KnownProgram& program, std::string_view line) {
  has_other_exit_ |=
      program.printed_exit && RE2::PartialMatch({line.data(), line.size()}, *program.printed_exit);
  std::optional<double> position = number_in(line, program.position);
  if (!position && !program.column.empty()) position = read_column(program.column, line);
  if (!position || !program.is_length) return position;
  before_resets_ += std::max(std::exchange(last_, *position) - *position, 0.0);
  return before_resets_ + *position;
}

std::optional<double> KnownLines::read_column(const std::string& heading, std::string_view line) {
  static const RE2 row(R"((?: *[-+.\d][-+.\deE]*)+ *)");
  const bool is_row = columns_ > 0 && RE2::FullMatch({line.data(), line.size()}, row);
  if (!is_row && line.find(heading) == std::string_view::npos) return std::nullopt;
  std::vector<std::string> cells = base::split(line, ' ');
  std::erase(cells, "");
  if (is_row) return cells.size() == columns_ ? printed_number(cells[column_]) : std::nullopt;
  if (const auto found = std::ranges::find(cells, heading); found != cells.end()) {
    column_ = found - cells.begin();
    columns_ = cells.size();
  }
  return std::nullopt;
}

}  // namespace perfcast::collector
