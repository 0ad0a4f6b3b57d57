#include "bench/models/measured.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/number.h"
#include "base/table/table.h"

namespace perfcast::bench {

std::vector<std::filesystem::path> measured_tables(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().string().ends_with(".csv.xz")) files.push_back(entry.path());
  }
  if (files.empty()) throw base::BadInput(fmt::format("{} holds no *.csv.xz", folder.string()));
  std::ranges::sort(files);
  return files;
}

std::vector<models::Example> read_examples(const std::string& path) {
  const base::Table table = base::read_table(path);
  const std::optional<size_t> time = table.find_column("time");
  if (!time) throw base::BadInput(fmt::format("{}:{}: there is no time column", path, table.header_line));
  std::vector<models::Example> examples;
  for (const base::Row& row : table.rows) {
    const std::optional<double> seconds = base::parse_number(row.cells[*time]);
    if (!seconds) continue;
    models::Example& example = examples.emplace_back(models::Example{.seconds = *seconds});
    for (size_t column = 0; column < table.columns.size(); ++column) {
      if (column == *time) continue;
      const std::optional<double> number = base::parse_number(row.cells[column]);
      example.question.inputs[table.columns[column]] = number ? models::Value(*number) : row.cells[column];
    }
  }
  return examples;
}

}  // namespace perfcast::bench
