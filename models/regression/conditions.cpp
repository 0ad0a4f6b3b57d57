#include "models/regression/conditions.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace perfcast::models {
namespace {

// With more, a box fits a few runs by chance.
constexpr size_t most_deciding_inputs = 3;
// With fewer on either side, any number seems to divide the runs.
constexpr size_t fewest_beside_a_threshold = 3;
// The search costs their number times that of all inputs.
constexpr size_t most_conditional_inputs = 64;

bool is_within(const Domain& domain, const Inputs& inputs) {
  const Value* value = find_value(inputs, domain.input);
  if (value == nullptr) return domain.sometimes_absent;
  if (const auto* number = std::get_if<double>(value))
    return domain.has_numbers && *number >= domain.min && *number <= domain.max;
  return std::ranges::count(domain.words, std::get<std::string>(*value)) > 0;
}

bool is_in_box(const std::vector<Domain>& box, const Inputs& inputs) {
  return std::ranges::all_of(box, [&](const Domain& domain) { return is_within(domain, inputs); });
}

// A bound that keeps none of the others out is only where the runs happened to end.
void open_idle_bounds(std::vector<Domain>& box, const std::vector<Example>& others) {
  for (Domain& domain : box) {
    for (const auto& [bound, open] : {std::pair(&domain.min, -HUGE_VAL), std::pair(&domain.max, HUGE_VAL)}) {
      const double closed = std::exchange(*bound, open);
      if (std::ranges::any_of(others,
                              [&](const Example& other) { return is_in_box(box, other.question.inputs); }))
        *bound = closed;
    }
  }
}

// A few domains of `inside` that leave out all the `others`, found greedily.
std::optional<std::vector<Domain>> box_of(const std::vector<Example>& inside,
                                          const std::vector<Example>& others, const std::string& input) {
  std::vector<Domain> choices = find_domains(inside);
  // Two inputs of one branch are absent together, and may be forgotten together.
  std::erase_if(choices, [&](const Domain& domain) {
    return domain.input == input ||
           (domain.has_numbers && std::min(inside.size(), others.size()) < fewest_beside_a_threshold) ||
           std::ranges::none_of(others, [&](const Example& other) {
             return find_value(other.question.inputs, domain.input) != nullptr;
           });
  });
  std::vector<Domain> box;
  for (std::vector<Example> let_in = others; !let_in.empty();) {
    if (choices.empty() || box.size() == most_deciding_inputs) return std::nullopt;
    box.push_back(*std::ranges::min_element(choices, {}, [&](const Domain& domain) {
      const auto count = std::ranges::count_if(
          let_in, [&](const Example& other) { return is_within(domain, other.question.inputs); });
      return std::pair(count, domain.has_numbers);  // words fit by chance less often
    }));
    std::erase_if(let_in,
                  [&](const Example& other) { return !is_within(box.back(), other.question.inputs); });
  }
  open_idle_bounds(box, others);
  return box;
}

}  // namespace

bool Condition::is_broken_by(const Inputs& inputs) const {
  return find_value(inputs, input) == nullptr && holds_inside == is_in_box(box, inputs);
}

std::vector<Condition> find_conditions(const std::vector<Example>& examples,
                                       const std::vector<Domain>& domains) {
  std::vector<Condition> conditions;
  size_t tried = 0;
  for (const Domain& domain : domains) {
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
