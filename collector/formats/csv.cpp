#include "collector/formats/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/input.h"
#include "base/time_unit.h"
#include "base/words.h"
#include "collector/formats/columns.h"
#include "collector/formats/hyperfine.h"
#include "collector/formats/row_labels.h"
#include "collector/formats/time_cell.h"

namespace perfcast::collector {
namespace {

// Each stored run holds its parameters' names, so a long header above many rows can ask for much room.
constexpr size_t most_name_bytes = 256 << 20;

// A parameter may be any word, so only what a spreadsheet adds by itself is refused: its errors, and a
// last row whose only sign is a label.
void check_cell(const base::Table& table, const base::Row& row, size_t column, bool is_parameter) {
  const std::string& cell = row.cells[column];
  const auto only_here = [&] {
    return std::ranges::count_if(table.rows,
                                 [&](const base::Row& other) { return other.cells[column] == cell; }) == 1;
  };
  const bool total = &row == &table.rows.back() &&
                     base::is_among(base::in_lower_case(cell), {"total", "totals", "grand total"}) &&
                     only_here();
  const bool error =
      is_parameter && cell.starts_with('#') &&
      base::is_among(base::in_lower_case(cell), {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#n/a"});
  if (!total && !error) return;
  throw base::fault_at(table.source, row.line,
                       fmt::format("\"{}\" is no value of {}", cell, table.columns[column]),
                       total ? "remove the row of totals" : "mend the cell's formula, or empty it");
}

std::vector<std::string> names_at(const base::Table& table, const std::vector<size_t>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const size_t column : columns) names.push_back(table.columns[column]);
  return names;
}

void check_shape(const base::Table& table, const ColumnRoles& roles, const ImportChoices& choices) {
  if (roles.times.size() != 1) {
    throw base::fault_at(
        table.source, table.header_line,
        roles.times.empty() ? "no column is named " + choices.metric.value_or("time")
                            : "several columns may be the time",
        fmt::format("name the measured time with --time, from: {}",
                    fmt::join(roles.times.empty() ? table.columns : names_at(table, roles.times), ", ")));
  }
  if (table.rows.empty()) throw base::fault_at(table.source, table.header_line, "no rows follow the header");
  size_t name_bytes = 0;
  for (const size_t column : roles.parameters) name_bytes += table.columns[column].size();
  if (name_bytes * table.rows.size() > most_name_bytes) {
    throw base::fault_at(
        table.source, table.header_line,
        fmt::format("the parameters' names, once for each row, take more than {} MiB", most_name_bytes >> 20),
        "shorten them, or keep fewer rows");
  }
}

// False for a row that has not ended.
bool read_outcome(base::Run& run, const base::Table& table, const base::Row& row, const ColumnRoles& roles,
                  const TimeCells& times) {
  RowState state = RowState::ok;
  for (const StateColumn& column : roles.states) {
    if (state == RowState::ok) state = column.read(table, row);
  }
  if (state == RowState::unfinished) return false;
  const size_t column = roles.times.front();
  // A pruned trial's value is what it reported last, which bounds nothing.
  if (roles.tool == ColumnRoles::Tool::optuna && state == RowState::killed &&
      base::in_lower_case(table.columns[column]) != "duration")
    state = RowState::failed;
  CellTime time;
  if (state != RowState::failed) time = times.read(row, column, state == RowState::ok);
  if (state != RowState::failed && !time.seconds && roles.lower_bound)
    time = {times.read(row, *roles.lower_bound, false).seconds, true};
  set_outcome(run, time.at_least && state == RowState::ok ? RowState::timeout : state, time.seconds);
  return true;
}

// So that each comes back as a parameter, whatever its name and its cells look like.
void mark_parameters(base::Table& table, size_t count) {
  for (size_t column = 0; column < count; ++column) {
    std::string& name = table.columns[column];
    const bool is_taken =
        std::find(table.columns.begin() + count, table.columns.end(), name) != table.columns.end();
    if (is_taken || parameter_name(name) != name) name += base::parameter_mark;
  }
  // A mark can change how the others look.
  for (bool changed = true; std::exchange(changed, false);) {
    for (const ImportChoices& choices : {ImportChoices(), ImportChoices{.metric = table.columns[count]}}) {
      const ColumnRoles roles = roles_of(table, choices);
      for (size_t column = 0; column < count; ++column) {
        std::string& name = table.columns[column];
        const bool is_command =
            roles.tool == ColumnRoles::Tool::hyperfine && base::in_lower_case(name) == hyperfine_command;
        if (!is_command && std::ranges::binary_search(roles.parameters, column)) continue;
        name += base::parameter_mark;
        changed = true;
      }
    }
  }
}

void add_objectives(const std::vector<base::Run>& runs, const RunObjectives& objectives, base::Table& table) {
  std::map<std::string, std::vector<std::string>> columns;
  for (size_t row = 0; row < runs.size(); ++row) {
    const auto own = objectives.find(runs[row].id);
    if (own == objectives.end() || runs[row].status != base::Status::ok) continue;
    for (const auto& [name, value] : own->second)
      columns.try_emplace(name, runs.size()).first->second[row] = fmt::to_string(value);
  }
  for (auto& [name, cells] : columns) {
    table.columns.push_back(std::string(objective_prefix) + name);
    for (size_t row = 0; row < runs.size(); ++row) table.rows[row].cells.push_back(std::move(cells[row]));
  }
}

}  // namespace

TableRuns runs_of_table(const base::Table& table, const ImportChoices& choices, const base::Warn& warn,
                        std::optional<size_t> other_measure) {
  ColumnRoles roles = roles_of(table, choices);
  std::erase(roles.parameters, other_measure);
  std::erase(roles.passed_over, other_measure);
  check_shape(table, roles, choices);
  const TimeCells times(table, roles.times.front(), roles.time_heading, choices.unit, roles.unit, warn);
  TableRuns read{.time = table.columns[roles.times.front()],
                 .unit = choices.unit.value_or(roles.time_heading.unit.value_or(base::TimeUnit()))};
  const bool has_commands = roles.tool == ColumnRoles::Tool::hyperfine && choices.columns.empty();
  for (const size_t column : roles.parameters) {
    const std::string& name = table.columns[column];
    read.parameters.push_back(has_commands && base::in_lower_case(name) == hyperfine_command
                                  ? hyperfine_command
                                  : parameter_name(name));
  }
  const std::vector<bool> steps = rows_of_job_steps(table);
  size_t waiting = 0;
  for (size_t place = 0; place < table.rows.size(); ++place) {
    if (steps[place]) continue;
    const base::Row& row = table.rows[place];
    base::Run run;
    if (!read_outcome(run, table, row, roles, times)) {
      ++waiting;
      continue;
    }
    for (size_t i = 0; i < roles.parameters.size(); ++i) {
      check_cell(table, row, roles.parameters[i], true);
      const std::string& cell = row.cells[roles.parameters[i]];
      if (!cell.empty()) run.params[read.parameters[i]] = cell;
    }
    read.runs.add(run);
    read.rows.push_back(place);
  }
  read.others = {table.columns.begin(), table.columns.end()};
  read.others.erase(read.time);
  for (const size_t column : roles.parameters) read.others.erase(table.columns[column]);
  for (size_t column = 0; column < table.columns.size(); ++column)
    check_cell(table, table.rows.back(), column, false);
  if (read.rows.empty()) throw base::BadInput(table.source + " has no run that has ended");
  if (has_commands) {
    restore_commands(read.runs);
    read.others.insert(hyperfine_command);
    if (!read.runs.parameter_names().contains(hyperfine_command))
      std::erase(read.parameters, hyperfine_command);
  }
  if (waiting > 0)
    warn(fmt::format("{}: rows that are still waiting or running are left out: {}", table.source, waiting));
  if (const auto count = std::count(steps.begin(), steps.end(), true); count > 0)
    warn(fmt::format("{}: rows of a job's steps are left out: {}", table.source, count));
  if (!roles.passed_over.empty()) {
    warn(fmt::format("{}: not taken as parameters: {}; --columns chooses them", table.source,
                     listed_choices(names_at(table, roles.passed_over))));
  }
  return read;
}

std::vector<base::Run> runs_in(const base::Table& table, const std::string& time_column) {
  return runs_of_table(table, {.metric = time_column}, [](const std::string&) {}).runs.unpacked();
}

base::Table table_of(const std::vector<base::Run>& runs, const std::string& time_column,
                     const RunObjectives& objectives) {
  const std::set<std::string> names = base::parameter_names(runs);
  const bool has_bounds = std::ranges::any_of(runs, base::was_cut_short);
  if (names.contains(time_column) ||
      (has_bounds && base::is_among(time_column, {status_column, lower_bound_column}))) {
    throw base::BadInput(
        fmt::format("{} is named {}", names.contains(time_column) ? "a parameter" : "another column",
                    time_column),
        "give the time's column another name with --time");
  }
  const base::TimeUnit unit = unit_of_export(time_column, names);
  base::Table table{.columns = {names.begin(), names.end()}};
  table.columns.push_back(time_column);
  for (const base::Run& run : runs) {
    auto& cells = table.rows.emplace_back().cells;
    for (const std::string& name : names)
      cells.push_back(run.params.contains(name) ? run.params.at(name) : "");
    cells.push_back(run.status == base::Status::ok ? base::number_in(unit, *run.seconds) : "");
    if (!has_bounds) continue;
    cells.emplace_back(base::name_of(run.status));
    cells.push_back(base::was_cut_short(run) ? base::number_in(unit, *run.seconds) : "");
  }
  if (has_bounds) table.columns.insert(table.columns.end(), {status_column, lower_bound_column});
  add_objectives(runs, objectives, table);
  mark_parameters(table, names.size());
  return table;
}

}  // namespace perfcast::collector
