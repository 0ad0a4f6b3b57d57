#include "collector/formats/row_labels.h"

#include <re2/re2.h>

#include <set>
#include <unordered_set>

#include "base/number.h"
#include "base/words.h"

namespace perfcast::collector {
namespace {

// Every cell that holds something does, and there is one. sacct writes "Unknown" for a date to come.
bool cells_match(const base::Table& table, size_t column, const RE2& pattern) {
  bool any = false;
  for (const base::Row& row : table.rows) {
    const std::string& cell = row.cells[column];
    if (base::is_missing_value(cell) || cell == "Unknown") continue;
    if (!RE2::FullMatch(cell, pattern)) return false;
    any = true;
  }
  return any;
}

bool cells_differ(const base::Table& table, size_t column) {
  std::unordered_set<std::string_view> seen;
  return std::ranges::all_of(table.rows,
                             [&](const base::Row& row) { return seen.insert(row.cells[column]).second; });
}

// Its values are 0 or 1, 2, 3 and so on, with no gap.
bool cells_count(const base::Table& table, size_t column) {
  std::set<double> values;
  for (const base::Row& row : table.rows) values.insert(base::parse_number(row.cells[column]).value_or(-1));
  double next = values.contains(0) ? 0 : 1;
  return std::ranges::all_of(values, [&](double value) { return value == next++; });
}

}  // namespace

bool holds_dates(const base::Table& table, size_t column) {
  static const RE2 date(
      R"(((19|20)\d\d[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.](19|20)\d\d)([T _]\d\d?[:-]\d\d.*)?)"
      R"(|([A-Z][a-z]{2} +){2}\d\d? \d\d:\d\d.*)");
  return cells_match(table, column, date);
}

std::vector<bool> rows_of_job_steps(const base::Table& table) {
  std::vector<bool> steps(table.rows.size());
  const auto column = std::ranges::find_if(
      table.columns, [](const std::string& name) { return base::is_among(name, {"JobID", "JobIDRaw"}); });
  if (column == table.columns.end()) return steps;
  std::unordered_set<std::string_view> jobs;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string_view id = table.rows[i].cells[column - table.columns.begin()];
    const size_t point = id.find('.');
    if (point == std::string_view::npos)
      jobs.insert(id);
    else
      steps[i] = jobs.contains(id.substr(0, point));
  }
  return steps;
}

bool may_name_a_serial(std::string_view name) {
  return base::is_among(base::squeezed(name), {"id", "job", "run", "trial", "attempt", "replicate"});
}

bool only_labels_rows(const base::Table& table, size_t column) {
  static const RE2 label_name(
      "(slurm|pbs|array)*(job|run|trial|row|experiment)(id|idraw|uuid|number|num|no|nr|index|idx|#)"
      "|uuid|guid|pid|date|datetime|timestamp|timeofday|(created|started|finished|ended)at|unnamed0");
  static const RE2 moment_name("(start|begin|end|finish|submit)(time|ed)?|time|when|ts");
  static const RE2 moment(R"(1\d{9}(\d{3})?(\.\d*)?|\d\d:\d\d:\d\d(\.\d*)?)");
  static const RE2 serial(R"(\d+([._]\w+)?)");
  static const RE2 with_digit(R"(.*\d.*)");
  const std::string name = base::squeezed(table.columns[column]);
  if (RE2::FullMatch(name, label_name) || holds_dates(table, column)) return true;
  if (RE2::FullMatch(name, moment_name)) return cells_match(table, column, moment);
  if (may_name_a_serial(name)) {
    return cells_match(table, column, serial) ||
           (name != "job" && cells_match(table, column, with_digit) && cells_differ(table, column));
  }
  // Beside the time alone, it is what was varied.
  return base::is_among(name, {"#", "no", "number", "index", "idx", "row", "rep", "repeat", "repetition"}) &&
         table.columns.size() > 2 && cells_count(table, column);
}

}  // namespace perfcast::collector
