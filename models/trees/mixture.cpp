#include "models/trees/mixture.h"

#include <algorithm>
#include <cmath>

namespace perfcast::models {
namespace {

// Keeps Newton's step finite where a weight has reached 0 or 1.
constexpr float least_hessian = 1e-6F;

void softmax(std::span<float> scores) {
  const float top = std::ranges::max(scores);
  float sum = 0;
  for (float& score : scores) sum += score = std::exp(score - top);
  for (float& score : scores) score /= sum;
}

// The gradient is a candidate's weight less its share of the blame for the outcome.
void derive(const MixtureCases& cases, std::span<const float> scores, std::span<float> gradients,
            std::span<float> hessians) {
  size_t begin = 0;
  for (const size_t end : cases.case_ends) {
    for (size_t i = begin; i < end; ++i) gradients[i] = scores[i] + cases.priors[i];
    softmax(gradients.subspan(begin, end - begin));
    float likelihood = 0;
    for (size_t i = begin; i < end; ++i) likelihood += gradients[i] * cases.likelihoods[i];
    for (size_t i = begin; i < end; ++i) {
      const float weight = gradients[i];
      gradients[i] = weight - weight * cases.likelihoods[i] / likelihood;
      hessians[i] = std::max(least_hessian, weight * (1 - weight));
    }
    begin = end;
  }
}

Mixture::Tree lay_out(const std::vector<TreeNode>& nodes) {
  Mixture::Tree tree{};
  std::vector<uint32_t> node_at(2 * Mixture::leaf_count);
  for (size_t place = 1; place < Mixture::leaf_count; ++place) {
    const TreeNode& node = nodes[node_at[place]];
    const bool splits = node.left > 0;  // An early leaf fills all the places below it.
    tree.columns[place] = static_cast<uint8_t>(node.column);
    tree.thresholds[place] = splits ? node.value : 0;
    node_at[2 * place] = splits ? node.left : node_at[place];
    node_at[2 * place + 1] = splits ? node.right : node_at[place];
  }
  for (size_t leaf = 0; leaf < Mixture::leaf_count; ++leaf)
    tree.leaves[leaf] = nodes[node_at[Mixture::leaf_count + leaf]].value;
  return tree;
}

}  // namespace

Mixture Mixture::fit(const MixtureCases& cases, Boosting boosting) {
  boosting.parameters["max_depth"] = std::to_string(depth);
  const Trees fitted =
      Trees::fit(cases.features, cases.columns, std::bind_front(derive, std::cref(cases)), boosting);
  Mixture mixture;
  for (const std::vector<TreeNode>& nodes : fitted.trees) mixture.trees.push_back(lay_out(nodes));
  return mixture;
}

std::vector<float> Mixture::weights(std::span<const float> features, std::span<const float> priors) const {
  const size_t rows = priors.size();
  const size_t columns = features.size() / rows;
  std::vector<float> scores(priors.begin(), priors.end());
  std::vector<uint32_t> places(rows);
  for (const Tree& tree : trees) {
    std::ranges::fill(places, 1);
    // Level by level, so that the processor overlaps the rows' walks.
    for (size_t level = 0; level < depth; ++level) {
      for (size_t row = 0; row < rows; ++row) {
        const uint32_t place = places[row];
        places[row] = 2 * place + (features[row * columns + tree.columns[place]] >= tree.thresholds[place]);
      }
    }
    for (size_t row = 0; row < rows; ++row) scores[row] += tree.leaves[places[row] - leaf_count];
  }
  softmax(scores);
  return scores;
}

}  // namespace perfcast::models
