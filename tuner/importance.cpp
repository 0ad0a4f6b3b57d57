// Total effects, as in a sensitivity analysis: how much a model of the trials changes when one parameter is
// drawn anew.
#include "tuner/importance.h"

#include <algorithm>
#include <cmath>

#include "tuner/features.h"
#include "tuner/smooth_model.h"
#include "tuner/standings.h"
#include "tuner/statistics.h"

namespace perfcast::tuner {
namespace {

using study::Point;

constexpr size_t fewest_trials = 10;
constexpr size_t sampled_points = 400;
// The model must order trials that it has not seen at least this well, by rank correlation.
constexpr double least_skill = 0.3;
constexpr size_t folds = 5;

std::vector<double> means_at(const SmoothModel& model, const std::vector<models::Row>& rows) {
  std::vector<double> means;
  for (const models::Posterior& belief : model.predict(rows)) means.push_back(belief.mean);
  return means;
}

double skill_of(const models::Kernel& expected, const std::vector<models::Row>& rows,
                const std::vector<double>& cost) {
  std::vector<double> foretold;
  std::vector<double> found;
  for (size_t fold = 0; fold < folds; ++fold) {
    std::vector<models::Row> seen;
    std::vector<models::Row> unseen;
    std::vector<double> targets;
    for (size_t i = 0; i < rows.size(); ++i) {
      (i % folds == fold ? unseen : seen).push_back(rows[i]);
      (i % folds == fold ? found : targets).push_back(cost[i]);
    }
    SmoothModel model(expected);
    model.fit(seen, targets, {});
    std::ranges::copy(means_at(model, unseen), std::back_inserter(foretold));
  }
  return rank_correlation(foretold, found);
}

}  // namespace

std::vector<Importance> importances(const study::Space& space, const study::History& history) {
  if (history.trials().size() < fewest_trials) return {};
  const Features features(space, nullptr);
  const std::vector<models::Row> rows = features.rows_of(points_of(history));
  // Not the standings, which would stretch the small differences among the many trials near the best.
  std::vector<double> cost = costs(history);
  const double mean = mean_of(cost);
  const double spread = std::sqrt(scatter_of(cost) / static_cast<double>(cost.size()));
  if (spread == 0) return {};
  for (double& one : cost) one = (one - mean) / spread;
  if (skill_of(features.expected_kernel(), rows, cost) < least_skill) return {};
  SmoothModel model(features.expected_kernel());
  model.fit(rows, cost, {});

  study::Random random(history.trials().size());
  std::vector<Point> points = space.sample(sampled_points, random);
  std::ranges::shuffle(points, random);
  const std::vector<double> before = means_at(model, features.rows_of(points));
  std::vector<Importance> all;
  double total = 0;
  for (size_t changed = 0; changed < space.parameters().size(); ++changed) {
    if (space.parameters()[changed].count() <= 1) continue;
    double effect = 0;
    for (size_t shift = 1; shift <= 3; ++shift) {
      std::vector<Point> moved = points;
      for (size_t i = 0; i < points.size(); ++i)
        moved[i][changed] = points[(i + shift) % points.size()][changed];
      const std::vector<double> after = means_at(model, features.rows_of(moved));
      for (size_t i = 0; i < points.size(); ++i) effect += (after[i] - before[i]) * (after[i] - before[i]);
    }
    all.push_back({space.parameters()[changed].name(), effect});
    total += effect;
  }
  if (total <= 0) return {};
  for (Importance& importance : all) importance.share /= total;
  std::ranges::stable_sort(all, std::greater(), &Importance::share);
  return all;
}

}  // namespace perfcast::tuner
