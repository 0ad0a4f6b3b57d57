// Deals examples into folds for cross-validation.
#pragma once

#include <cstdint>
#include <vector>

#include "models/data/example.h"

namespace perfcast::models {

// 0 to count - 1 in an order that depends on the seed alone, whatever the standard library.
std::vector<size_t> shuffled_indices(size_t count, uint64_t seed);

// The examples of each input. If all finished runs are repeats of one input, each example alone.
std::vector<std::vector<size_t>> repeat_groups(const std::vector<Example>& examples);

// Each example's fold, from 0. Repeats share a fold, unless all finished runs are repeats of one input.
// Every fold holds a finished run, and there are at least two folds.
std::vector<size_t> assign_folds(const std::vector<Example>& examples, uint64_t seed);

}  // namespace perfcast::models
