#include "collector/formats/columns.h"

#include <array>

#include "base/error.h"
#include "base/input.h"
#include "base/time_unit.h"
#include "base/words.h"
#include "collector/formats/hyperfine.h"
#include "collector/formats/objectives.h"
#include "collector/formats/row_labels.h"

namespace perfcast::collector {
namespace {

using TableTool = ColumnRoles::Tool;

constexpr std::string_view optuna_prefix = "params_";

bool is_marked(const std::string& column) { return parameter_name(column) != column; }

bool is_objective(const std::string& column) {
  return base::in_lower_case(column).starts_with(objective_prefix);
}

// "params_n" also for "Params N".
std::string as_tools_write(const std::string& name) {
  std::string plain = base::in_lower_case(name);
  std::ranges::replace(plain, ' ', '_');
  return plain;
}

TableTool tool_of(const base::Table& table) {
  const auto has = [&](const char* name) {
    return std::ranges::find(table.columns, name, base::in_lower_case) != table.columns.end();
  };
  if (has("command") && has("mean") && has("stddev") && has("median")) return TableTool::hyperfine;
  const bool has_params = std::ranges::any_of(
      table.columns, [](const std::string& name) { return as_tools_write(name).starts_with(optuna_prefix); });
  const auto own =
      std::ranges::count_if(std::array{"state", "number", "duration", "value", "datetime_start"}, has);
  return has_params && own >= (has("time") ? 3 : 2) ? TableTool::optuna : TableTool::none;
}

std::vector<size_t> time_columns(const base::Table& table, const std::vector<Heading>& headings,
                                 const ImportChoices& choices, TableTool tool) {
  const bool has_durations = tool == TableTool::optuna && !table.find_column("time");
  const char* usual = tool == TableTool::hyperfine ? "mean" : has_durations ? "duration" : "time";
  const auto named = table.find_column(choices.metric.value_or(usual));
  if (named && !is_marked(table.columns[*named]) && (choices.metric || !holds_dates(table, *named)))
    return {*named};
  // "--time elapsed" also finds "elapsed (min)".
  const Heading wanted = read_heading(choices.metric.value_or(""));
  std::vector<size_t> found;
  for (size_t column = 0; column < headings.size(); ++column) {
    const std::string& name = table.columns[column];
    const Heading& heading = headings[column];
    if (is_marked(name)) continue;
    const bool fits =
        choices.metric
            ? !wanted.unit && !wanted.words.empty() && heading.words == wanted.words
            : std::ranges::count(choices.columns, name) == 0 &&
                  (heading.names_time() ||
                   base::is_among(base::in_lower_case(name),
                                  {"seconds", "secs", "sec", "ms", "milliseconds", "minutes", "hours"}));
    if (fits && !holds_dates(table, column)) found.push_back(column);
  }
  return found;
}

std::set<size_t> chosen_columns(const base::Table& table, const ImportChoices& choices) {
  std::set<size_t> chosen;
  for (const std::string& name : choices.columns) {
    const auto column = table.find_column(name);
    if (!column) {
      throw base::fault_at(table.source, table.header_line, "no column is named " + base::excerpt(name),
                           "give --columns some of: " + listed_choices(table.columns));
    }
    chosen.insert(*column);
  }
  return chosen;
}

// As Google Benchmark has one.
bool holds_time_units(const base::Table& table, size_t column) {
  const auto is_unit = [&](const base::Row& row) { return base::unit_named(row.cells[column]).has_value(); };
  return base::is_among(base::squeezed(table.columns[column]), {"unit", "units", "timeunit", "timeunits"}) &&
         std::ranges::any_of(table.rows, is_unit) &&
         std::ranges::all_of(table.rows,
                             [&](const base::Row& row) { return row.cells[column].empty() || is_unit(row); });
}

bool is_tools_parameter(TableTool tool, const std::string& column) {
  const std::string name = as_tools_write(column);
  return (tool == TableTool::optuna && name.starts_with(optuna_prefix)) ||
         (tool == TableTool::hyperfine && (name.starts_with(hyperfine_prefix) || name == hyperfine_command));
}

// Any other column is one that the user has added.
bool is_tools_result(TableTool tool, const std::string& column) {
  const std::string name = as_tools_write(column);
  if (tool == TableTool::hyperfine)
    return base::is_among(name, {"mean", "stddev", "median", "user", "system", "min", "max"});
  const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
  return tool == TableTool::optuna &&
         (base::is_among(name, {"number", "value", "duration"}) ||
          std::ranges::any_of(std::array{"value_", "values_", "datetime_", "user_attrs_", "system_attrs_",
                                         "distributions_", "intermediate_values_"},
                              starts));
}

}  // namespace

std::string parameter_name(const std::string& column) {
  const bool marked = column.size() > base::parameter_mark.size() && column.ends_with(base::parameter_mark);
  return column.substr(0, column.size() - (marked ? base::parameter_mark.size() : 0));
}

ColumnRoles roles_of(const base::Table& table, const ImportChoices& choices) {
  std::set<std::string> names;
  for (const std::string& name : table.columns) names.insert(base::in_lower_case(name));
  std::vector<Heading> headings;
  headings.reserve(table.columns.size());
  for (const std::string& name : table.columns) headings.push_back(read_heading(name, names));

  ColumnRoles roles{.tool = tool_of(table)};
  roles.times = time_columns(table, headings, choices, roles.tool);
  if (roles.times.size() == 1) roles.time_heading = headings[roles.times.front()];
  const std::set<size_t> chosen = chosen_columns(table, choices);
  for (size_t column = 0; column < table.columns.size(); ++column) {
    const std::string& name = table.columns[column];
    if (std::ranges::binary_search(roles.times, column)) continue;
    const bool is_certain = is_marked(name) || is_tools_parameter(roles.tool, name);
    if (chosen.contains(column) || is_certain) {
      if (chosen.empty() || chosen.contains(column)) roles.parameters.push_back(column);
    } else if (is_objective(name) || (name == "time" && is_objective(choices.metric.value_or("")))) {
      continue;
    } else if (const auto state = as_state_column(table, column)) {
      roles.states.push_back(*state);
    } else if (base::squeezed(name) == base::squeezed(lower_bound_column) && names.contains(status_column)) {
      roles.lower_bound = column;
    } else if (holds_time_units(table, column)) {
      roles.unit = column;
    } else if (chosen.empty() && !is_tools_result(roles.tool, name)) {
      const bool is_other =
          only_labels_rows(table, column) || headings[column].is_statistic_of(roles.time_heading);
      (is_other ? roles.passed_over : roles.parameters).push_back(column);
    }
  }
  std::ranges::sort(roles.states, {},
                    [](const StateColumn& state) { return std::pair(state.form, state.column); });
  return roles;
}

}  // namespace perfcast::collector
