// Compares Perfcast's model with plain XGBoost on tables of measured times, and prints a Markdown table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "base/number.h"
#include "bench/models/measured.h"
#include "bench/models/plain_trees.h"
#include "models/data/folds.h"
#include "models/regression/regression.h"

namespace {

using namespace perfcast;
using models::Example;

constexpr size_t most_tested = 2000;
constexpr double confidence = 0.9;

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
  const std::vector<Example> examples = bench::read_examples(file);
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
  const std::vector<std::filesystem::path> files = bench::measured_tables(argv[1]);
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
