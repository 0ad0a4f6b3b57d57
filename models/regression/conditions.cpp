#include "models/regression/conditions.h"

#include <algorithm>
#include <optional>

namespace perfcast::models {
namespace {

// With more, a box fits a few runs by chance.
constexpr size_t most_deciding_inputs = 3;
// The search costs their number times that of all inputs.
constexpr size_t most_conditional_inputs = 64;

bool is_within(const Domain& domain, const Inputs& inputs) {
  const Value* value = find_value(inputs, domain.input);
  if (value == nullptr) return domain.sometimes_absent;
  if (const auto* number = std::get_if<double>(value))
    return domain.has_numbers && *number >= domain.min && *number <= domain.max;
  return std::ranges::count(domain.words, std::get<std::string>(*value)) > 0;
}

// A few domains of `inside` that leave out all the `others`, found greedily.
std::optional<std::vector<Domain>> box_of(const std::vector<Example>& inside, std::vector<Example> others,
                                          const std::string& input) {
  std::vector<Domain> choices = find_domains(inside);
  // Two inputs of one branch are absent together, and may be forgotten together.
  std::erase_if(choices, [&](const Domain& domain) {
    return domain.input == input || std::ranges::none_of(others, [&](const Example& other) {
             return find_value(other.question.inputs, domain.input) != nullptr;
           });
  });
  std::vector<Domain> box;
  while (!others.empty()) {
    if (choices.empty() || box.size() == most_deciding_inputs) return std::nullopt;
    const auto let_in = [&](const Domain& domain) {
      const auto count = std::ranges::count_if(
          others, [&](const Example& other) { return is_within(domain, other.question.inputs); });
      return std::pair(count, domain.has_numbers);  // words fit by chance less often
    };
    box.push_back(*std::ranges::min_element(choices, {}, let_in));
    std::erase_if(others,
                  [&](const Example& other) { return !is_within(box.back(), other.question.inputs); });
  }
  return box;
}

}  // namespace

bool Condition::is_broken_by(const Inputs& inputs) const {
  return find_value(inputs, input) == nullptr &&
         holds_inside ==
             std::ranges::all_of(box, [&](const Domain& domain) { return is_within(domain, inputs); });
}

std::vector<Condition> find_conditions(const std::vector<Example>& examples,
                                       const std::vector<Domain>& grounds) {
  std::vector<Condition> conditions;
  size_t tried = 0;
  for (const Domain& domain : grounds) {
    if (!domain.sometimes_absent || ++tried > most_conditional_inputs) continue;
    std::vector<Example> with;
    std::vector<Example> without;
    for (const Example& example : examples)
      (find_value(example.question.inputs, domain.input) != nullptr ? with : without).push_back(example);
    if (with.empty() || without.empty()) continue;
    const auto inside = box_of(with, without, domain.input);
    const auto outside = box_of(without, with, domain.input);
    if (inside && (!outside || inside->size() <= outside->size()))
      conditions.push_back({domain.input, *inside});
    else if (outside)
      conditions.push_back({domain.input, *outside, false});
  }
  return conditions;
}

}  // namespace perfcast::models
