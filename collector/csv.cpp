#include "collector/csv.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

#include "base/duration.h"
#include "base/error.h"
#include "base/number.h"

namespace perfcast::collector {
namespace {

bool spells_one_of(const std::string& cell, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return strcasecmp(cell.c_str(), word) == 0; });
}

// A parameter may be any word, so only what a spreadsheet adds by itself is refused: its errors, and a
// last row whose only sign is a label.
void check_parameter(const base::Table& table, const base::Row& row, size_t column) {
  const std::string& cell = row.cells[column];
  const auto only_here = [&] {
    return std::ranges::count_if(table.rows,
                                 [&](const base::Row& other) { return other.cells[column] == cell; }) == 1;
  };
  const bool total =
      &row == &table.rows.back() && spells_one_of(cell, {"Total", "Totals", "Grand Total"}) && only_here();
  if (!total && !spells_one_of(cell, {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"})) return;
  throw base::BadInput(
      fmt::format("{}:{}: \"{}\" is no value of {}", table.source, row.line, cell, table.columns[column]),
      total ? "remove the row of totals" : "mend the cell's formula, or empty it");
}

std::optional<double> seconds_in(const base::Table& table, const base::Row& row, size_t column) {
  const std::string& cell = row.cells[column];
  // How R, pandas and spreadsheets write an empty cell.
  if (spells_one_of(cell, {"", "NA", "N/A", "#N/A", "NaN", "null", "None"})) return std::nullopt;
  const auto refuse = [&](const char* why) {
    return base::BadInput(
        fmt::format("{}:{}: the {} \"{}\" is {}", table.source, row.line, table.columns[column], cell, why),
        "give seconds or a duration such as 1:30:00, or leave it empty for a failed run");
  };
  std::optional<double> seconds = base::parse_number(cell);
  try {
    if (!seconds) seconds = base::parse_duration(cell);
  } catch (const base::BadInput&) {
    throw refuse("not a duration");
  }
  if (*seconds <= 0) throw refuse("not above zero");
  return seconds;
}

}  // namespace

std::vector<Run> runs_in(const base::Table& table, const std::string& time_column) {
  const auto time = table.find_column(time_column);
  if (!time) {
    throw base::BadInput(
        fmt::format("{}:{}: no column is named {}", table.source, table.header_line, time_column),
        fmt::format("name the measured time with --time, from: {}", fmt::join(table.columns, ", ")));
  }
  if (table.rows.empty())
    throw base::BadInput(fmt::format("{}:{}: no rows follow the header", table.source, table.header_line));
  std::vector<Run> runs;
  for (const base::Row& row : table.rows) {
    Run& run = runs.emplace_back();
    run.seconds = seconds_in(table, row, *time);
    run.status = run.seconds ? Status::ok : Status::failed;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (i == *time || row.cells[i].empty()) continue;
      check_parameter(table, row, i);
      run.params[table.columns[i]] = row.cells[i];
    }
  }
  return runs;
}

base::Table table_of(const std::vector<Run>& runs, const std::string& time_column) {
  const std::set<std::string> names = parameter_names(runs);
  if (names.contains(time_column)) {
    throw base::BadInput(fmt::format("a parameter is named {}", time_column),
                         "give the time's column another name with --time");
  }
  base::Table table{.columns = {names.begin(), names.end()}};
  table.columns.push_back(time_column);
  for (const Run& run : runs) {
    auto& cells = table.rows.emplace_back().cells;
    for (const std::string& name : names)
      cells.push_back(run.params.contains(name) ? run.params.at(name) : "");
    cells.push_back(run.status == Status::ok ? fmt::to_string(*run.seconds) : "");
  }
  return table;
}

}  // namespace perfcast::collector
