#include "models/data/folds.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace perfcast::models {
namespace {

// With few runs, a fold's model must see nearly all of them to err as the final one does.
constexpr size_t few_runs = 150;
constexpr size_t folds_of_few = 10;
constexpr size_t folds_of_many = 5;

size_t hash_inputs(const Inputs& inputs) {
  size_t hash = 0;
  for (const auto& [input, value] : inputs) {
    hash = (hash * 1000003) ^ std::hash<std::string>{}(input);
    hash = (hash * 1000003) ^ std::hash<Value>{}(value);
  }
  return hash;
}

// The examples of each input, in the order of their first.
std::vector<std::vector<size_t>> group_repeats(const std::vector<Example>& examples) {
  std::vector<std::vector<size_t>> groups;
  // Inputs whose hashes collide merely share a fold.
  std::map<size_t, size_t> places;
  for (size_t index = 0; index < examples.size(); ++index) {
    const Example& example = examples[index];
    const size_t hash = example.repeat_key.empty() ? hash_inputs(example.question.inputs)
                                                   : std::hash<std::string>{}(example.repeat_key);
    const auto [place, is_new] = places.emplace(hash, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(index);
  }
  return groups;
}

bool any_finished(const std::vector<size_t>& group, const std::vector<Example>& examples) {
  return std::ranges::any_of(group, [&](size_t index) { return !examples[index].lower_bound; });
}

}  // namespace

std::vector<size_t> shuffled_indices(size_t count, uint64_t seed) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  for (size_t left = count; left > 1; --left) std::swap(order[left - 1], order[random() % left]);
  return order;
}

std::vector<std::vector<size_t>> repeat_groups(const std::vector<Example>& examples) {
  std::vector<std::vector<size_t>> groups = group_repeats(examples);
  if (std::ranges::count_if(groups, [&](const auto& group) { return any_finished(group, examples); }) < 2) {
    groups.clear();
    for (size_t index = 0; index < examples.size(); ++index) groups.push_back({index});
  }
  return groups;
}

std::vector<size_t> assign_folds(const std::vector<Example>& examples, uint64_t seed) {
  const auto has_finished = [&](const std::vector<size_t>& group) { return any_finished(group, examples); };
  const std::vector<std::vector<size_t>> groups = repeat_groups(examples);
  const size_t count = std::min<size_t>(examples.size() <= few_runs ? folds_of_few : folds_of_many,
                                        std::ranges::count_if(groups, has_finished));
  std::vector<size_t> order = shuffled_indices(groups.size(), seed);
  std::ranges::partition(order, [&](size_t group) { return has_finished(groups[group]); });
  std::vector<size_t> folds(examples.size());
  for (size_t place = 0; place < order.size(); ++place) {
    for (const size_t index : groups[order[place]]) folds[index] = place % count;
  }
  return folds;
}

}  // namespace perfcast::models
