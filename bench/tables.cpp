// Compares Perfcast's model with plain XGBoost on tables of measured times, and prints a Markdown table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/number.h"
#include "base/table.h"
#include "bench/plain_trees.h"
#include "models/folds.h"
#include "models/regression.h"

namespace {

using namespace perfcast;
using models::Example;

constexpr size_t most_tested = 2000;
constexpr double confidence = 0.9;

// Rows without a time failed, and are left out.
std::vector<Example> read_examples(const std::string& path) {
  const base::Table table = base::read_table(path);
  const std::optional<size_t> time = table.find_column("time");
  if (!time) throw base::BadInput(fmt::format("{}:{}: there is no time column", path, table.header_line));
  std::vector<Example> examples;
  for (const base::Row& row : table.rows) {
    const std::optional<double> seconds = base::parse_number(row.cells[*time]);
    if (!seconds) continue;
    Example& example = examples.emplace_back(Example{.seconds = *seconds});
    for (size_t column = 0; column < table.columns.size(); ++column) {
      if (column == *time) continue;
      const std::optional<double> number = base::parse_number(row.cells[column]);
      example.question.inputs[table.columns[column]] = number ? models::Value(*number) : row.cells[column];
    }
  }
  return examples;
}

// Slower learning on subsamples, the usual remedy where the defaults overfit.
models::Boosting tuned_boosting() {
  return {.rounds = 300, .parameters = {{"eta", "0.1"}, {"max_depth", "5"}, {"subsample", "0.8"}}};
}

struct Totals {
  double runs = 0;
  double error = 0;
  double default_error = 0;
  double tuned_error = 0;
  double inside = 0;
  double width = 0;
  double within_limit = 0;
  double worst_error = 0;  // of one seed
};

void measure(const std::vector<Example>& examples, size_t rows, uint64_t seed, Totals& totals) {
  std::vector<Example> fitted;
  std::vector<Example> tested;
  std::vector<models::Question> questions;
  for (const size_t index : models::shuffled_indices(examples.size(), seed)) {
    if (fitted.size() < rows) {
      fitted.push_back(examples[index]);
    } else if (tested.size() < most_tested) {
      tested.push_back(examples[index]);
      questions.push_back(examples[index].question);
    }
  }
  const auto predictions = models::Regression::fit(fitted, {.seed = seed}).predict(questions, confidence);
  totals.default_error += bench::plain_errors(fitted, tested, bench::default_boosting());
  totals.tuned_error += bench::plain_errors(fitted, tested, tuned_boosting());
  const double earlier_errors = totals.error;
  for (size_t index = 0; index < tested.size(); ++index) {
    const double seconds = tested[index].seconds;
    const models::Prediction& prediction = predictions[index];
    ++totals.runs;
    totals.error += std::abs(prediction.seconds / seconds - 1);
    totals.inside += prediction.low <= seconds && seconds <= prediction.high ? 1 : 0;
    totals.width += (prediction.high - prediction.low) / prediction.seconds;
    totals.within_limit += seconds <= prediction.limit ? 1 : 0;
  }
  totals.worst_error =
      std::max(totals.worst_error, (totals.error - earlier_errors) / static_cast<double>(tested.size()));
}

void report(const std::filesystem::path& file, uint64_t seeds, const std::vector<size_t>& sizes) {
  const std::vector<Example> examples = read_examples(file);
  for (const size_t rows : sizes) {
    if (examples.size() <= rows) continue;
    Totals totals;
    for (uint64_t seed = 1; seed <= seeds; ++seed) measure(examples, rows, seed, totals);
    const double percent = 100 / totals.runs;
    fmt::print("| {} | {} | {:.1f}% | {:.1f}% | {:.1f}% | {:.1f}% | {:.2f} | {:.1f}% | {:.0f}% | {:.1f}% |\n",
               file.stem().stem().string(), rows, totals.error * percent, 100 * totals.worst_error,
               totals.default_error * percent, totals.tuned_error * percent,
               totals.error / std::min(totals.default_error, totals.tuned_error), totals.inside * percent,
               totals.width * percent, totals.within_limit * percent);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<size_t> numbers;
  for (int index = 2; index < argc; ++index)
    numbers.push_back(static_cast<size_t>(std::clamp(base::parse_number(argv[index]).value_or(0), 0.0, 1e9)));
  if (argc < 2 || std::ranges::count(numbers, 0) > 0) {
    fmt::print(stderr,
               "usage: bench_tables FOLDER [SEEDS [ROWS...]]\n"
               "  FOLDER holds tables named *.csv.xz, each with a time column\n");
    return 2;
  }
  if (numbers.empty()) numbers = {3};
  if (numbers.size() == 1) numbers.insert(numbers.end(), {200, 2000});
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    if (entry.path().string().ends_with(".csv.xz")) files.push_back(entry.path());
  }
  if (files.empty()) throw base::BadInput(fmt::format("{} holds no *.csv.xz", argv[1]));
  std::ranges::sort(files);
  fmt::print(
      "| space | rows | Perfcast's error | its worst seed | XGBoost's, default | tuned | ratio to the better "
      "| in the 90% "
      "interval | its width | within the limit |\n");
  fmt::print("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  for (const auto& file : files) report(file, numbers.front(), {numbers.begin() + 1, numbers.end()});
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
