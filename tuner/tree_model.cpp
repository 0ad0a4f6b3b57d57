#include "tuner/tree_model.h"

#include <algorithm>
#include <cmath>

namespace perfcast::tuner {
namespace {

// Every trial at first, and every 16th at 200.
constexpr double growth_between_fits = 1.08;
// About what the trees miss of an exact standing, so a row with this variance counts half.
constexpr double own_variance = 0.15;

}  // namespace

void TreeModel::follow(const std::vector<models::FeatureRow>& rows, const std::vector<double>& labels,
                       const std::vector<double>& standings, const std::vector<double>& variances) {
  const size_t fitted = scores_.size();
  const bool has_grown =
      static_cast<double>(rows.size()) >= growth_between_fits * static_cast<double>(fitted);
  const bool has_new_leader = std::ranges::min_element(standings) - standings.begin() >= std::ssize(scores_);
  if (!has_grown && !has_new_leader && std::ranges::equal(variances_, std::span(variances).first(fitted)))
    return;
  variances_ = variances;
  std::vector<double> weights(variances.size());
  std::ranges::transform(variances, weights.begin(),
                         [](double variance) { return own_variance / (own_variance + variance); });
  trees_ = learner_(rows, labels, weights);
  scores_ = trees_->predict(rows);
  standings_ = standings;
  std::ranges::sort(scores_);
  std::ranges::sort(standings_);
}

std::vector<double> TreeModel::predict(const std::vector<models::FeatureRow>& rows) const {
  const double span = scores_.back() - scores_.front();
  const double slope = span > 0 ? (standings_.back() - standings_.front()) / span : 0;
  std::vector<double> predictions = trees_->predict(rows);
  for (double& score : predictions) {
    const size_t above = std::ranges::upper_bound(scores_, score) - scores_.begin();
    if (above == 0 || above == scores_.size()) {
      const size_t end = above == 0 ? 0 : above - 1;
      score = standings_[end] + slope * (score - scores_[end]);
    } else {
      const double way = (score - scores_[above - 1]) / (scores_[above] - scores_[above - 1]);
      score = std::lerp(standings_[above - 1], standings_[above], way);
    }
  }
  return predictions;
}

}  // namespace perfcast::tuner
