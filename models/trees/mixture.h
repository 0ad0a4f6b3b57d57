// Trees that share out probability among a case's candidate explanations: a mixture whose weights are the
// softmax of the candidates' scores, fitted by likelihood.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/trees/trees.h"

namespace perfcast::models {

struct MixtureCases {
  size_t columns = 0;
  // These three go by candidate, case after case.
  std::vector<float> features;     // `columns` each; none is NaN
  std::vector<float> priors;       // the score before any tree
  std::vector<float> likelihoods;  // of the case's outcome, were this candidate right; above 0
  std::vector<size_t> case_ends;   // each case's last candidate, plus one
};

// The trees are laid out full, so that the few rows of one case walk them without a branch.
struct Mixture {
  static constexpr size_t depth = 6;
  static constexpr size_t leaf_count = size_t{1} << depth;

  // Full: node n has children 2n and 2n + 1, and the root is 1. A value below the threshold goes left.
  struct Tree {
    uint8_t columns[leaf_count];
    float thresholds[leaf_count];
    float leaves[leaf_count];
  };

  std::vector<Tree> trees;

  static Mixture fit(const MixtureCases& cases, Boosting boosting);

  // For one case. The weights add up to 1.
  std::vector<float> weights(std::span<const float> features, std::span<const float> priors) const;
};

}  // namespace perfcast::models
