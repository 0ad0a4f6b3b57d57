// How often a time limit holds beyond the data, and how often none is given: on made laws, or on measured
// tables.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

#include "base/number.h"
#include "base/statistics.h"
#include "bench/models/laws.h"
#include "bench/models/measured.h"
#include "models/data/folds.h"

namespace {

using namespace perfcast;
using bench::Tally;
using models::Example;

constexpr size_t trained_rows = 100;
constexpr size_t tested_rows = 200;
constexpr size_t fewest_trained_values = 3;

void print_header(const char* first, const char* second) {
  fmt::print(
      "| {} | {} | limit withheld | limit held | limit / time, median | 90th percentile | in the 90% "
      "interval "
      "| high / low, median | error, median factor |\n| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: "
      "| ---: |\n",
      first, second);
}

void print_row(std::string_view first, const std::string& second, const Tally& tally) {
  const std::string limits = tally.limits.empty()
                                 ? " | |"
                                 : fmt::format("{:.1f}% | {:.2f} | {:.2f}", 100 * tally.share_held(),
                                               base::median(tally.limits), base::quantile(tally.limits, 0.9));
  fmt::print("| {} | {} | {:.0f}% | {} | {:.0f}% | {:.3g} | {:.2f} |\n", first, second,
             100 * tally.share_withheld(), limits, 100 * tally.inside / tally.asked,
             base::median(tally.widths), base::median(tally.errors));
  std::fflush(stdout);
}

void print_rows(std::string_view name, const bench::Tallies& tallies) {
  for (size_t place = 0; place < tallies.size(); ++place)
    print_row(name, fmt::format("{:g}", bench::asked_multiples[place]), tallies[place]);
}

void measure_laws(uint64_t first_seed, uint64_t seeds) {
  print_header("law", "times the size");
  bench::Tallies all;
  for (const std::string_view family : bench::law_families) {
    bench::Tallies tallies;
    for (uint64_t seed = first_seed; seed < first_seed + seeds; ++seed) bench::try_law(family, seed, tallies);
    print_rows(family, tallies);
    for (size_t place = 0; place < all.size(); ++place) all[place].add(tallies[place]);
  }
  print_rows("all", all);
}

double number_in(const Example& example, const std::string& input) {
  return std::get<double>(example.question.inputs.at(input));
}

// Trains on rows up to `largest` of one input, and asks for those above it.
void hold_out_above(const std::vector<Example>& examples, const std::string& input, double largest,
                    Tally& tally) {
  std::vector<Example> trained;
  std::vector<Example> tested;
  for (const size_t index : models::shuffled_indices(examples.size(), 1)) {
    const bool is_above = number_in(examples[index], input) > largest;
    std::vector<Example>& rows = is_above ? tested : trained;
    if (rows.size() < (is_above ? tested_rows : trained_rows)) rows.push_back(examples[index]);
  }
  const auto model = models::Regression::fit(trained, {});
  for (const Example& run : tested) tally.add(model.predict({run.question}, 0.9).front(), run.seconds);
}

void measure_tables(const std::filesystem::path& folder) {
  print_header("table", "inputs");
  Tally all;
  for (const std::filesystem::path& file : bench::measured_tables(folder)) {
    const std::vector<Example> examples = bench::read_examples(file);
    std::map<std::string, std::set<models::Value>> values;
    for (const Example& example : examples) {
      for (const auto& [input, value] : example.question.inputs) values[input].insert(value);
    }
    std::erase_if(values, [](const auto& input) {
      return input.second.size() <= fewest_trained_values ||
             !std::holds_alternative<double>(*input.second.rbegin());
    });
    Tally tally;
    for (const auto& [input, taken] : values) {
      const auto trained = static_cast<ptrdiff_t>(std::max(fewest_trained_values, taken.size() / 2));
      hold_out_above(examples, input, std::get<double>(*std::next(taken.begin(), trained - 1)), tally);
    }
    if (!values.empty()) print_row(file.stem().stem().string(), std::to_string(values.size()), tally);
    all.add(tally);
  }
  print_row("all", "", all);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto whole_at = [&](size_t place) {
    return static_cast<uint64_t>(std::clamp(base::parse_number(words[place]).value_or(0), 0.0, 1e9));
  };
  if (words.size() == 3 && words[0] == "laws" && whole_at(2) > 0) {
    measure_laws(whole_at(1), whole_at(2));
  } else if (words.size() == 2 && words[0] == "tables") {
    measure_tables(words[1]);
  } else {
    std::fputs(
        "usage: bench_extrapolation laws FIRST_SEED SEEDS\n"
        "       bench_extrapolation tables FOLDER    of tables named *.csv.xz, each with a time column\n",
        stderr);
    return 2;
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
