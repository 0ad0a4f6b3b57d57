// Measures transfer and the watch for drift, on tables of measured times and on recorded runs. Prints
// Markdown.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <map>

#include "base/table/table.h"
#include "collector/formats/csv.h"
#include "forecast/drift/change.h"
#include "forecast/drift/drift.h"
#include "forecast/parameters/parameters.h"
#include "models/data/folds.h"

namespace {

using namespace perfcast;
using forecast::Part;
using forecast::runs_between;
using forecast::TrainingRuns;
using models::Model;

constexpr const char* usage = R"(usage: bench_transfer pairs FOLDER FIRST_SEED LAST_SEED [SOURCE:TARGET...]
       bench_transfer drift FOLDER FIRST_SEED LAST_SEED TABLE...
       bench_transfer store STORE  FIRST_SEED LAST_SEED APP FROM_MACHINE TO_MACHINE
  FOLDER holds tables named NAME.csv.xz, each with a time column
)";

const std::vector<std::string>& usual_pairs() {
  static const std::vector<std::string> pairs = {
      "convolution-a4000:convolution-a100",   "convolution-a100:convolution-mi250x",
      "convolution-mi250x:convolution-w6600", "dedispersion-a100:dedispersion-mi250x",
      "gemm-rtxtitan:gemm-rtx2080ti",         "gemm-rtx2080ti:gemm-rtx3090"};
  return pairs;
}

constexpr size_t source_rows = 1000;
constexpr size_t tested_rows = 300;
constexpr size_t most_trained = 50;

struct Seeds {
  uint64_t first;
  uint64_t last;
};

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  double value() const { return sum / count; }
  std::string percent() const { return count > 0 ? fmt::format("{:.1f}%", 100 * value()) : ""; }
};

struct Score {
  Mean error;
  Mean inside;
  Mean weight;
};

void ignore(const std::string& /*warning*/) {}

TrainingRuns read_runs(const std::filesystem::path& folder, const std::string& name) {
  return forecast::plain_runs("app", name,
                              collector::runs_in(base::read_table(folder / (name + ".csv.xz")), "time"));
}

// So many runs in random order, as if they had started a second apart.
TrainingRuns drawn(const TrainingRuns& all, size_t count, uint64_t seed) {
  TrainingRuns some{all.app, all.machine};
  for (const size_t index : models::shuffled_indices(all.runs.size(), seed)) {
    if (some.runs.size() == count) break;
    some.runs.push_back(all.runs[index]);
    some.runs.back().started = static_cast<double>(some.runs.size());
    some.timelines.push_back(all.timelines[index]);
  }
  return some;
}

TrainingRuns with_shuffled_times(TrainingRuns runs) {
  const TrainingRuns others = drawn(runs, runs.runs.size(), 1);
  for (size_t index = 0; index < runs.runs.size(); ++index)
    runs.runs[index].seconds = others.runs[index].seconds;
  return runs;
}

void score_rows(const Model& model, const TrainingRuns& unseen, Score& score) {
  const models::Regression& regression = model.by_parameters->regression;
  std::vector<models::Question> questions;
  questions.reserve(unseen.runs.size());
  for (const base::Run& run : unseen.runs) questions.push_back({forecast::inputs_from(run.params)});
  auto run = unseen.runs.begin();
  for (const models::Prediction& prediction : regression.predict(questions, 0.9)) {
    const double seconds = *(run++)->seconds;
    score.error.add(std::abs(prediction.seconds / seconds - 1));
    score.inside.add(prediction.low <= seconds && seconds <= prediction.high ? 1 : 0);
  }
  if (regression.help()) score.weight.add(regression.help()->weight);
}

Score score_table(const TrainingRuns& table, size_t count, const std::optional<Model>& source, Seeds seeds) {
  Score score;
  for (uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
    if (count < forecast::fewest_runs(source.has_value())) break;
    const TrainingRuns rows = drawn(table, most_trained + tested_rows, seed);
    score_rows(forecast::train(runs_between(rows, 0, count), seed, ignore, source),
               runs_between(rows, most_trained, rows.runs.size()), score);
  }
  return score;
}

// Returns the error of 10 runs with the source over that of 50 without. That takes all seeds; the table,
// which has many more fits, takes the first quarter.
double report_pair(const std::filesystem::path& folder, const std::string& pair, Seeds seeds) {
  const TrainingRuns old = drawn(read_runs(folder, pair.substr(0, pair.find(':'))), source_rows, 0);
  const TrainingRuns target = read_runs(folder, pair.substr(pair.find(':') + 1));
  const Model source = forecast::train(old, 0, ignore);
  const Score ten = score_table(target, 10, source, seeds);
  const Score fifty = score_table(target, 50, std::nullopt, seeds);
  fmt::print("\n{}: 10 runs with the source {} ({} in the 90% interval), 50 alone {}\n\n", pair,
             ten.error.percent(), ten.inside.percent(), fifty.error.percent());
  fmt::print(
      "| runs | error alone | with the source | in the interval | weight | with a shuffled source | in the "
      "interval | weight |\n| ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n");
  const Model misleading = forecast::train(with_shuffled_times(old), 0, ignore);
  const Seeds few{seeds.first, seeds.first + (seeds.last - seeds.first) / 4};
  for (const size_t count : {3, 10, 20, 50}) {
    fmt::print("| {} | {} |", count, score_table(target, count, std::nullopt, few).error.percent());
    for (const Model* from : {&source, &misleading}) {
      const Score score = score_table(target, count, *from, few);
      fmt::print(" {} | {} | {} |", score.error.percent(), score.inside.percent(), score.weight.percent());
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
  return ten.error.value() / fifty.error.value();
}

void report_pairs(const std::filesystem::path& folder, const std::vector<std::string>& pairs, Seeds seeds) {
  Mean logs;
  for (const std::string& pair : pairs) logs.add(std::log(report_pair(folder, pair, seeds)));
  fmt::print("\n10 runs with a source have {:.2f} times the error of 50 without, in geometric mean.\n",
             std::exp(logs.value()));
}

std::vector<forecast::Check> checks_of(const Model& model, Part part, const TrainingRuns& runs) {
  std::vector<forecast::Check> checks;
  for (size_t index = 0; index < runs.runs.size(); ++index) {
    if (const auto check = forecast::check_run(model, part, runs.runs[index], runs.timelines[index]))
      checks.push_back(*check);
  }
  return checks;
}

// Whether a warning would follow each run.
std::vector<bool> warnings_of(const Model& model, const TrainingRuns& runs) {
  const std::vector<forecast::Check> checks = checks_of(model, Part::parameters, runs);
  std::vector<bool> warnings;
  for (size_t count = 1; count <= checks.size(); ++count)
    warnings.push_back(forecast::latest_drift(std::span(checks).first(count)).has_value());
  return warnings;
}

void report_drift(const TrainingRuns& table, Seeds seeds) {
  constexpr size_t later = 10;
  constexpr double slowdown = 2;
  Mean false_warnings, warned, false_changes, found, exact;
  for (uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
    const TrainingRuns rows = drawn(table, most_trained + tested_rows, seed);
    const Model model = forecast::train(runs_between(rows, 0, most_trained), seed, ignore);
    for (const bool warning : warnings_of(model, runs_between(rows, most_trained, rows.runs.size())))
      false_warnings.add(warning ? 1 : 0);
    TrainingRuns runs = runs_between(rows, 0, most_trained + later);
    false_changes.add(forecast::find_last_change(runs, {model}, seed) ? 1 : 0);
    for (base::Run& run : std::span(runs.runs).last(later)) *run.seconds *= slowdown;
    warned.add(
        std::ranges::count(warnings_of(model, runs_between(runs, most_trained, runs.runs.size())), true) > 0);
    const auto change = forecast::find_last_change(runs, {model}, seed);
    found.add(change ? 1 : 0);
    exact.add(change && change->first == most_trained ? 1 : 0);
  }
  fmt::print("| {} | {:.2f}% | {} | {} | {} | {} |\n", table.machine, 100 * false_warnings.value(),
             false_changes.percent(), warned.percent(), found.percent(), exact.percent());
  std::fflush(stdout);
}

void score_runs(const Model& model, Part part, const TrainingRuns& unseen, Score& score) {
  for (const forecast::Check& check : checks_of(model, part, unseen)) {
    score.error.add(std::abs(std::exp(-check.log_ratio) - 1));
    score.inside.add(check.side == 0 ? 1 : 0);
  }
}

void report_store(const TrainingRuns& old, const TrainingRuns& target, Seeds seeds) {
  constexpr size_t most_runs = 20;
  if (target.runs.size() <= most_runs) throw base::BadInput("the new machine needs more than 20 runs");
  const Model source = forecast::train(old, 0, ignore);
  fmt::print(
      "| new runs | their time | parameters: alone | with the source | probe: alone | with the source |\n"
      "| ---: | ---: | ---: | ---: | ---: | ---: |\n");
  for (const size_t count : {0, 3, 5, 10, 20}) {
    std::map<std::pair<Part, bool>, Score> scores;
    Mean seconds;
    for (uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
      const TrainingRuns runs = drawn(target, target.runs.size(), seed);
      const TrainingRuns seen = runs_between(runs, 0, count);
      seconds.add(0);
      for (const base::Run& run : seen.runs) seconds.sum += *run.seconds;
      for (const bool with : {false, true}) {
        if (!with && count < models::minimum_examples) continue;
        const Model model =
            count == 0 ? source
                       : forecast::train(seen, seed, ignore, with ? std::optional(source) : std::nullopt);
        for (const Part part : {Part::parameters, Part::probe})
          score_runs(model, part, runs_between(runs, most_runs, runs.runs.size()), scores[{part, with}]);
      }
    }
    fmt::print("| {} | {:.1f} s |", count, seconds.value());
    for (const Part part : {Part::parameters, Part::probe}) {
      fmt::print(" {} | {} ({} inside) |", scores[{part, false}].error.percent(),
                 scores[{part, true}].error.percent(), scores[{part, true}].inside.percent());
    }
    fmt::print("\n");
  }
  const std::vector<bool> warnings = warnings_of(source, target);
  fmt::print("\nThe old model warns of a drift in {} of the {} new runs, first in run {}.\n",
             std::ranges::count(warnings, true), warnings.size(),
             std::ranges::find(warnings, true) - warnings.begin() + 1);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 4) throw base::BadInput(usage);
  const Seeds seeds{std::stoull(words[2]), std::stoull(words[3])};
  const std::vector<std::string> names(words.begin() + 4, words.end());
  if (words[0] == "pairs") {
    report_pairs(words[1], names.empty() ? usual_pairs() : names, seeds);
  } else if (words[0] == "drift") {
    fmt::print(
        "| table | runs with a false warning | false changes | doubled: warned | change found | at the very "
        "run |\n"
        "| --- | ---: | ---: | ---: | ---: | ---: |\n");
    for (const std::string& name : names) report_drift(read_runs(words[1], name), seeds);
  } else if (words[0] == "store" && names.size() == 3) {
    const collector::Store store(words[1], ignore);
    report_store(forecast::gather_runs(store, names[0], names[1]),
                 forecast::gather_runs(store, names[0], names[2]), seeds);
  } else {
    throw base::BadInput(usage);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
