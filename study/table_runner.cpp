#include "study/table_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "collector/csv.h"
#include "study/candidates.h"

namespace perfcast::study {
namespace {

// Takes the second measure out of a row's parameters.
std::optional<double> take_limited(collector::Run& run, const std::string& column, const base::Table& table,
                                   size_t line) {
  const auto cell = run.params.extract(column);
  const auto number = cell ? base::parse_number(cell.mapped()) : std::nullopt;
  if (number || !run.seconds) return number;
  throw base::BadInput(fmt::format("{}:{}: {} is no number here", table.source, line, column),
                       "the limit needs it in every row that has a time");
}

}  // namespace

Measurements measurements_in(const base::Table& table, const TableOptions& options) {
  std::vector<collector::Run> runs = collector::runs_in(table, options.time_column);
  const std::string limit_column =
      options.limit_column.empty() ? "" : column_named(table, options.limit_column);
  std::vector<std::string> names = table.columns;
  std::erase(names, column_named(table, options.time_column));
  std::erase(names, limit_column);
  collector::Params fixed;
  for (const auto& [name, value] : options.fixed) fixed[column_named(table, name)] = value;

  std::vector<collector::Params> configurations;
  std::vector<Measurements::Row> rows;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (!has_values(runs[i].params, fixed)) continue;
    rows.push_back({runs[i].seconds});
    if (!limit_column.empty())
      rows.back().limited = take_limited(runs[i], limit_column, table, table.rows[i].line);
    for (const std::string& name : names) runs[i].params.try_emplace(name);
    configurations.push_back(std::move(runs[i].params));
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
