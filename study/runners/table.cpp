#include "study/runners/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "collector/command/secrets.h"
#include "collector/formats/csv.h"
#include "collector/formats/outcome.h"
#include "study/space/candidates.h"

namespace perfcast::study {
namespace {

size_t column_named(const base::Table& table, const std::string& name) {
  if (const auto column = table.find_column(name)) return *column;
  throw base::BadInput(fmt::format("{}:{}: no column is named {}", table.source, table.header_line, name),
                       fmt::format("its columns are: {}", fmt::join(table.columns, ", ")));
}

std::optional<double> limited_in(const base::Table& table, const base::Row& row, size_t column,
                                 const base::Run& run) {
  const auto number = base::parse_number(row.cells[column]);
  if (number || run.status != base::Status::ok) return number;
  throw base::BadInput(
      fmt::format("{}:{}: {} is no number here", table.source, row.line, table.columns[column]),
      "the limit needs it in every row that has a time");
}

}  // namespace

Measurements measurements_in(const base::Table& table, const TableOptions& options, const base::Warn& warn) {
  std::optional<size_t> limit_column;
  if (!options.limit_column.empty()) limit_column = column_named(table, options.limit_column);
  const collector::TableRuns read = collector::runs_of_table(
      table, collector::choices_from(options.time_column, options.unit, options.columns), warn, limit_column);
  const std::vector<std::string>& names = read.parameters;
  std::map<std::string, size_t> fixed_columns;
  for (const auto& [name, value] : options.fixed) fixed_columns[name] = column_named(table, name);

  std::vector<base::Params> configurations;
  std::vector<Measurements::Row> rows;
  for (size_t i = 0; i < read.runs.size(); ++i) {
    base::Run run = read.runs.at(i);
    collector::mask_secrets(run);
    const base::Row& row = table.rows[read.rows[i]];
    // By the cells, so that a column that is no parameter can choose rows too.
    base::Params cells;
    for (const auto& [name, column] : fixed_columns) cells[name] = row.cells[column];
    if (!has_values(cells, options.fixed)) continue;
    rows.push_back({.seconds = run.seconds, .at_least = base::was_cut_short(run)});
    if (limit_column) rows.back().limited = limited_in(table, row, *limit_column, run);
    for (const std::string& name : names) run.params.try_emplace(name);
    configurations.push_back(std::move(run.params));
  }
  if (rows.empty()) throw base::BadInput(table.source + " has no row with the values that --param gives");
  Measurements measurements{{Space(names, configurations), options.goal}};
  for (size_t i = 0; i < rows.size(); ++i)
    measurements.rows[*measurements.problem.space.point_of(configurations[i])].push_back(rows[i]);
  return measurements;
}

TableRunner::TableRunner(const Measurements& measurements, const Replay& replay)
    : measurements_(measurements), replay_(replay), random_(replay.seed) {}

bool TableRunner::is_noisy() const {
  return replay_.noise > 0 ||
         std::ranges::any_of(measurements_.rows, [](const auto& same) { return same.second.size() > 1; });
}

Outcome TableRunner::next() {
  Outcome outcome{std::move(waiting_.front())};
  waiting_.pop_front();
  const Order& order = outcome.order;
  const Point point = measurements_.problem.space.point_of(order.params).value();
  const std::vector<Measurements::Row>& rows = measurements_.rows.at(point);
  const Measurements::Row& row = rows[turns_[point]++ % rows.size()];
  if (!row.seconds) {
    outcome.verdict = Verdict::crashed;
    outcome.detail = "its row has no time";
    return outcome;
  }
  double seconds = *row.seconds * std::exp(replay_.noise * std::normal_distribution<>()(random_));
  if (row.at_least) {
    outcome.verdict = Verdict::timed_out;
    outcome.detail = "its row has only a lower bound";
  }
  for (const auto& [limit, verdict] : {std::pair(order.cutoff_seconds, Verdict::stopped),
                                       std::pair(order.budget_seconds, Verdict::out_of_budget)}) {
    if (!limit || seconds <= *limit) continue;
    seconds = *limit;
    outcome.verdict = verdict;
  }
  outcome.seconds = {seconds};
  outcome.spent_seconds = seconds;
  outcome.cores = order.cores.value_or(1);
  if (outcome.verdict != Verdict::ok) return outcome;
  outcome.values = {seconds};
  outcome.limited = row.limited;
  return outcome;
}

}  // namespace perfcast::study
