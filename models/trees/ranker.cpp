#include "models/trees/ranker.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace perfcast::models {
namespace {

// Drawn at random for each row and round.
constexpr int partners_of_a_row = 4;

// Few rounds at a high rate keep a fit to milliseconds. A small leaf lets one good run stand out.
Trees fit_small_trees(const std::vector<FeatureRow>& rows, double base_score, const Objective& objective) {
  std::vector<float> values;
  for (const FeatureRow& row : rows) values.insert(values.end(), row.begin(), row.end());
  return Trees::fit(values, rows.front().size(), objective,
                    {.rounds = 20,
                     .parameters = {{"base_score", std::to_string(base_score)},
                                    {"tree_method", "exact"},
                                    {"max_depth", "5"},
                                    {"eta", "0.4"},
                                    {"min_child_weight", "0.3"}}});
}

}  // namespace

// XGBoost's own rank:pairwise takes weights only for whole groups of rows.
Trees fit_ranker(const std::vector<FeatureRow>& rows, const std::vector<double>& costs,
                 const std::vector<double>& weights) {
  std::mt19937 random;
  return fit_small_trees(rows, 0, [&](auto scores, std::span<float> gradients, std::span<float> hessians) {
    std::ranges::fill(gradients, 0);
    std::ranges::fill(hessians, 0);
    for (size_t draw = 0; draw < rows.size() * partners_of_a_row; ++draw) {
      size_t worse = draw / partners_of_a_row;
      size_t better = random() % rows.size();
      if (costs[worse] == costs[better]) continue;
      if (costs[worse] < costs[better]) std::swap(worse, better);
      const auto weight = static_cast<float>(std::min(weights[worse], weights[better]) / partners_of_a_row);
      const float wrong =
          1 / (1 + std::exp(scores[worse] - scores[better]));  // the chance of the other order
      gradients[worse] -= weight * wrong;
      gradients[better] += weight * wrong;
      for (const size_t row : {worse, better}) hessians[row] += 2 * weight * wrong * (1 - wrong);
    }
  });
}

Trees fit_regressor(const std::vector<FeatureRow>& rows, const std::vector<double>& costs,
                    const std::vector<double>& weights) {
  const double mean = std::transform_reduce(costs.begin(), costs.end(), weights.begin(), 0.0) /
                      std::reduce(weights.begin(), weights.end());
  return fit_small_trees(rows, mean, [&](auto scores, std::span<float> gradients, std::span<float> hessians) {
    for (size_t i = 0; i < rows.size(); ++i) {
      gradients[i] = static_cast<float>(weights[i] * (scores[i] - costs[i]));
      hessians[i] = static_cast<float>(weights[i]);
    }
  });
}

}  // namespace perfcast::models
