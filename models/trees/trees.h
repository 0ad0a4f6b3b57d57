// Gradient-boosted regression trees: the one place that calls XGBoost (Chen and Guestrin, 2016).
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "models/data/sample.h"

namespace perfcast::models {

struct Boosting {
  int rounds = 0;
  std::map<std::string, std::string> parameters;  // XGBoost's own; its defaults hold for the others
};

// Given the rows' present scores, writes the first and second derivative of the loss at each.
using Objective =
    std::function<void(std::span<const float> scores, std::span<float> gradients, std::span<float> hessians)>;

struct TreeNode {
  // Places in the tree; 0 at a leaf. A value below the threshold goes left.
  uint32_t left = 0;
  uint32_t right = 0;
  uint32_t column = 0;
  bool missing_goes_left = false;
  float value = 0;  // the threshold, or a leaf's score
};

// Plain arrays, since XGBoost's own files and their defaults change between its versions.
struct Trees {
  float base_score = 0;
  std::vector<std::vector<TreeNode>> trees;  // each with its root first

  // Rows have one length, above 0. NaN is a missing value.
  static Trees fit(const std::vector<FeatureRow>& rows, const std::vector<double>& targets,
                   const Boosting& boosting);
  // With a loss of the caller's. `values` holds the rows one after another.
  static Trees fit(std::span<const float> values, size_t columns, const Objective& objective,
                   const Boosting& boosting);
  // From the UBJSON of any XGBoost since 1.6. Throws nlohmann::json::exception.
  static Trees from_ubjson(std::span<const uint8_t> bytes);

  // Whether predict() stays within the nodes and within rows of that length, and ends.
  bool fits(size_t columns) const;
  std::vector<double> predict(const std::vector<FeatureRow>& rows) const;
};

}  // namespace perfcast::models
