#include "models/data/domain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "base/error.h"

namespace perfcast::models {
namespace {

// Keeps a ratio of extreme numbers finite.
constexpr double largest_ratio = 1e300;

struct SeenValues {
  std::vector<double> numbers;
  std::map<std::string_view, size_t> words;
  size_t count = 0;
};

bool is_known(const Value& value) {
  const auto* number = std::get_if<double>(&value);
  return number == nullptr || std::isfinite(*number);
}

// A count that may be 0 is logarithmic from its first step on. A signed quantity is linear around 0.
double find_knee(const std::vector<double>& numbers, double min) {
  if (min > 0) return 0;
  std::vector<double> sizes;
  for (const double number : numbers) {
    if (number != 0) sizes.push_back(std::abs(number));
  }
  if (sizes.empty()) return 1;
  std::ranges::sort(sizes);
  return min == 0 ? sizes.front() : sizes[sizes.size() / 2];
}

Domain summarise(std::string_view input, const SeenValues& seen, size_t examples) {
  Domain domain{.input = std::string(input), .sometimes_absent = seen.count < examples};
  if (!seen.numbers.empty()) {
    domain.has_numbers = true;
    domain.min = std::ranges::min(seen.numbers);
    domain.max = std::ranges::max(seen.numbers);
    domain.knee = find_knee(seen.numbers, domain.min);
  }
  for (const auto& [word, count] : seen.words) domain.words.emplace_back(word);
  std::ranges::sort(domain.words, std::greater{},
                    [&](const std::string& word) { return seen.words.at(word); });
  return domain;
}

}  // namespace

bool Domain::varies() const {
  return min < max || words.size() + (has_numbers ? 1 : 0) + (sometimes_absent ? 1 : 0) > 1;
}

bool Domain::has_no_place(const Value* value) const {
  if (value == nullptr) return !sometimes_absent && varies();
  if (const auto* number = std::get_if<double>(value)) return !has_numbers || (knee == 0 && *number <= 0);
  return std::ranges::find(words, std::get<std::string>(*value)) == words.end();
}

double Domain::scaled(double number) const {
  if (knee > 0) return std::asinh(std::clamp(number / knee, -largest_ratio, largest_ratio));
  return std::log(number > 0 ? number : min);
}

double Domain::unscaled(double value) const { return knee > 0 ? knee * std::sinh(value) : std::exp(value); }

std::vector<Domain> find_domains(const std::vector<Example>& examples) {
  std::unordered_map<std::string_view, SeenValues> inputs;
  for (const Example& example : examples) {
    for (const auto& [input, value] : example.question.inputs) {
      if (!is_known(value)) continue;
      SeenValues& seen = inputs[input];
      ++seen.count;
      if (const auto* number = std::get_if<double>(&value)) {
        seen.numbers.push_back(*number);
      } else {
        ++seen.words[std::get<std::string>(value)];
      }
    }
  }
  std::vector<Domain> domains;
  domains.reserve(inputs.size());
  for (const auto& [input, seen] : inputs) domains.push_back(summarise(input, seen, examples.size()));
  std::ranges::sort(domains, {}, &Domain::input);
  return domains;
}

std::vector<Domain> of_finished(std::vector<Domain> domains, std::vector<Example> examples) {
  std::erase_if(examples, [](const Example& example) { return example.lower_bound; });
  const std::vector<Domain> finished = find_domains(examples);
  for (Domain& domain : domains) {
    const auto found = std::ranges::find(finished, domain.input, &Domain::input);
    const double knee = domain.knee;
    domain = found == finished.end() ? Domain{.input = domain.input, .sometimes_absent = true} : *found;
    domain.knee = knee;
  }
  return domains;
}

const Value* find_value(const Inputs& inputs, const std::string& input) {
  const auto found = inputs.find(input);
  return found != inputs.end() && is_known(found->second) ? &found->second : nullptr;
}

Inputs restricted(const Inputs& inputs, const std::vector<Domain>& domains) {
  Inputs kept;
  for (const Domain& domain : domains) {
    if (const Value* value = find_value(inputs, domain.input)) kept.emplace(domain.input, *value);
  }
  return kept;
}

Novelty measure_novelty(const std::vector<Domain>& domains, const Inputs& inputs) {
  Novelty novelty;
  for (const Domain& domain : domains) {
    const Value* value = find_value(inputs, domain.input);
    if (domain.has_no_place(value)) {
      novelty.outside.push_back(domain.input);
      ++novelty.unknowns;
    } else if (const auto* number = std::get_if<double>(value)) {
      const double nearest = std::clamp(*number, domain.min, domain.max);
      if (nearest == *number) continue;
      novelty.outside.push_back(domain.input);
      novelty.distance = std::hypot(novelty.distance, domain.scaled(*number) - domain.scaled(nearest));
    }
  }
  return novelty;
}

void check_words(const std::vector<Domain>& domains, const Inputs& inputs) {
  for (const Domain& domain : domains) {
    const auto* word = std::get_if<std::string>(find_value(inputs, domain.input));
    if (word == nullptr || !domain.words.empty()) continue;
    throw base::BadInput(
        fmt::format("{} is '{}', but the model knows it only as a number", domain.input, *word),
        fmt::format("give a number; it was trained from {:g} to {:g}", domain.min, domain.max));
  }
}

}  // namespace perfcast::models
