#include "models/regression/word_reach.h"

#include <algorithm>
#include <map>
#include <set>

namespace perfcast::models {
namespace {

constexpr double least_exponent_of_a_size = 0.5;
// Runs drawn at random leave smaller gaps than this factor by chance.
constexpr double least_shortfall = 2.5;
constexpr size_t most_word_reaches = 1000;

}  // namespace

std::vector<WordReach> find_word_reaches(const std::vector<Example>& examples,
                                         const std::vector<Domain>& grounds,
                                         const std::vector<Driver>& drivers) {
  std::map<std::string, std::set<Value>> values;  // up to three
  for (const Example& example : examples) {
    for (const auto& [input, value] : example.question.inputs) {
      if (std::set<Value>& taken = values[input]; taken.size() < 3) taken.insert(value);
    }
  }
  std::vector<WordReach> reaches;
  for (const Driver& driver : drivers) {
    const auto size = std::ranges::find(grounds, driver.input, &Domain::input);
    if (!(driver.exponent >= least_exponent_of_a_size) || size == grounds.end() || size->min <= 0) continue;
    std::map<std::pair<std::string, Value>, double> largest;
    for (const Example& example : examples) {
      const auto* number = std::get_if<double>(find_value(example.question.inputs, driver.input));
      if (example.lower_bound || number == nullptr) continue;
      for (const auto& [input, value] : example.question.inputs) {
        if (input != driver.input &&
            (std::holds_alternative<std::string>(value) || values.at(input).size() == 2))
          largest[{input, value}] = std::max(largest[{input, value}], *number);
      }
    }
    for (const auto& [word, reached] : largest) {
      if (reached * least_shortfall < size->max && reaches.size() < most_word_reaches)
        reaches.push_back({word.first, word.second, driver.input, reached});
    }
  }
  return reaches;
}

}  // namespace perfcast::models
