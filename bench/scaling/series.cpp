#include "bench/scaling/series.h"

#include <fmt/core.h>

#include <map>

#include "base/number.h"
#include "base/statistics.h"
#include "base/table/table.h"

namespace perfcast::bench {

std::vector<Series> read_series(const std::filesystem::path& folder) {
  const base::Table table = base::read_table(folder / "series.csv");
  std::map<std::string, Series> by_name;
  std::map<std::string, std::map<double, std::vector<double>>> times;
  for (const base::Row& row : table.rows) {
    const auto cell = [&](const char* name) {
      if (const auto column = table.find_column(name)) return row.cells[*column];
      throw base::BadInput(
          fmt::format("{}:{}: there is no {} column", table.source, table.header_line, name));
    };
    const auto positive = [&](const char* name) {
      if (const auto number = base::parse_number(cell(name)); number > 0.0) return *number;
      throw base::BadInput(fmt::format("{}:{}: {} is no positive number", table.source, row.line, name));
    };
    Series& series = by_name[cell("series")];
    series.name = cell("series");
    series.app = cell("app");
    series.is_hpc = cell("scaling") == "strong" && !series.app.starts_with("dataflow");
    series.runs.push_back({.seconds = positive("time"), .params = {{"ranks", cell("ranks")}}});
    times[series.name][positive("ranks")].push_back(positive("time"));
  }
  std::vector<Series> all;
  for (auto& [name, series] : by_name) {
    for (const auto& [count, repeats] : times[name])
      series.rungs.push_back({count, base::median(repeats), repeats.size()});
    all.push_back(std::move(series));
  }
  return all;
}

}  // namespace perfcast::bench
