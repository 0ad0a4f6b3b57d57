#include "models/data/sizes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/size.h"

namespace perfcast::models {
namespace {

// The unit separator, which no name holds. The side's number follows it.
constexpr char side_mark = '\x1f';
// Equal proportions must give one number, whatever the rounding of the root.
constexpr double proportion_steps = 1e9;

bool is_known_word(const std::string& input, const std::string& word, const std::vector<Domain>& domains) {
  const auto domain = std::ranges::find(domains, input, &Domain::input);
  return domain != domains.end() && std::ranges::count(domain->words, word) > 0;
}

}  // namespace

Inputs with_sizes(Inputs inputs, const std::vector<Domain>& domains) {
  Inputs proportions;
  for (auto& [input, value] : inputs) {
    const auto* word = std::get_if<std::string>(&value);
    const std::vector<double> sides = word != nullptr ? base::parse_shape(*word) : std::vector<double>();
    if (sides.empty() || is_known_word(input, *word, domains)) continue;
    const double volume = std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies{});
    value = volume;
    for (size_t side = 0; side + 1 < sides.size(); ++side) {
      const double log_ratio = std::log(sides[side]) - std::log(volume) / static_cast<double>(sides.size());
      proportions[input + side_mark + std::to_string(side)] =
          std::exp(std::round(log_ratio * proportion_steps) / proportion_steps);
    }
  }
  inputs.merge(proportions);
  return inputs;
}

std::vector<Example> with_sizes(std::vector<Example> examples, const std::vector<Domain>& domains) {
  for (Example& example : examples)
    example.question.inputs = with_sizes(std::move(example.question.inputs), domains);
  return examples;
}

std::string input_behind(const std::string& input) { return input.substr(0, input.find(side_mark)); }

}  // namespace perfcast::models
