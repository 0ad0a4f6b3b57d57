#include "tuner/surrogate.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"
#include "models/trees/ranker.h"
#include "tuner/guidance.h"
#include "tuner/standings.h"
#include "tuner/statistics.h"

namespace perfcast::tuner {
namespace {

using models::FeatureRow;
using models::Posterior;
using study::History;
using study::Point;
using study::Trial;

// Trees need this many trials to split on.
constexpr size_t fewest_for_trees = 15;
// The trees' share of the forecast. They cannot see beyond the values tried, and half is already too much.
constexpr double blended_tree_share = 0.3;
// The process is too sure of what it has not seen, as its trials crowd together and its kernel is fitted to
// them.
constexpr double deviation_factor = 1.3;
// After this many trials, a size that is no power of two divides a candidate's worth by e.
constexpr double odd_size_trials = 15;
// Likewise for a prior's score that is higher by 1, at a weight of 1.
constexpr double prior_score_trials = 28;
// The standing to beat is the lowest that the process believes of this many leaders, as the first may be
// luck.
constexpr size_t leaders_compared = 5;
constexpr double least_deviation = 1e-3;

double expected_improvement(double to_beat, const Posterior& posterior) {
  const double deviation = std::max(posterior.deviation, least_deviation);
  const double lead = (to_beat - posterior.mean) / deviation;
  return deviation * (lead * base::normal_cdf(lead) + base::normal_density(lead));
}

double chance_between(const std::pair<double, double>& limits, const Posterior& posterior) {
  const double deviation = std::max(posterior.deviation, least_deviation);
  return base::normal_cdf((limits.second - posterior.mean) / deviation) -
         base::normal_cdf((limits.first - posterior.mean) / deviation);
}

double tree_share_of(Method method, size_t trials) {
  if (method == Method::blend) return trials < fewest_for_trees ? 0 : blended_tree_share;
  return method == Method::process ? 0 : 1;
}

}  // namespace

Surrogate::Surrogate(const study::Space& space, Method method, const Prior* prior)
    : method_(method),
      has_prior_(prior != nullptr),
      features_(space, prior),
      process_(features_.expected_axes()),
      trees_(method == Method::regression ? models::fit_regressor : models::fit_ranker),
      second_measure_(features_.expected_axes()) {}

void Surrogate::learn(const History& history) {
  const std::vector<models::FeatureRow> rows = features_.rows_of(points_of(history));
  const std::vector<double> standing = standings(history);
  if (has_prior_) {
    std::vector<double> scores;
    scores.reserve(rows.size());
    for (const models::FeatureRow& row : rows) scores.push_back(row.back());
    prior_weight_ = weight_earned(scores, standing);
  }
  trials_ = rows.size();
  const std::vector<double> variances = standing_variances(history);
  process_.fit(rows, standing, features_.rows_of({history.running().begin(), history.running().end()}),
               variances);
  tree_share_ = tree_share_of(method_, trials_);
  if (tree_share_ > 0)
    trees_.follow(rows, method_ == Method::regression ? costs(history) : standing, standing, variances);
  learn_limit(history, rows);

  std::vector<const Trial*> order = leaders(history);
  order.resize(std::min(order.size(), leaders_compared));
  std::vector<models::FeatureRow> best;
  best.reserve(order.size());
  for (const Trial* leader : order) best.push_back(rows[leader - history.trials().data()]);
  to_beat_ = std::ranges::max(standing);
  for (const Posterior& posterior : process_.predict(best)) to_beat_ = std::min(to_beat_, posterior.mean);
}

void Surrogate::learn_limit(const History& history, const std::vector<models::FeatureRow>& rows) {
  const study::Goal& goal = history.goal();
  std::vector<models::FeatureRow> measured;
  std::vector<double> values;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Trial& trial = history.trials()[i];
    if (!trial.ok() || !trial.limited) continue;
    measured.push_back(rows[i]);
    values.push_back(*trial.limited);
  }
  limits_.reset();
  if (values.empty() || !(goal.at_least || goal.at_most)) return;

  const bool by_logarithm =
      std::min({std::ranges::min(values), goal.at_least.value_or(1), goal.at_most.value_or(1)}) > 0;
  const auto scaled = [&](double value) { return by_logarithm ? std::log(value) : value; };
  std::ranges::transform(values, values.begin(), scaled);
  const double mean = mean_of(values);
  const double variance = scatter_of(values) / static_cast<double>(values.size());
  const double spread = variance > 0 ? std::sqrt(variance) : 1;
  for (double& value : values) value = (value - mean) / spread;

  second_measure_.fit(measured, values, {});
  limits_ = {goal.at_least ? (scaled(*goal.at_least) - mean) / spread : -HUGE_VAL,
             goal.at_most ? (scaled(*goal.at_most) - mean) / spread : HUGE_VAL};
}

double Surrogate::preference_for(const Point& point, const FeatureRow& row) const {
  double against = odd_size_trials * static_cast<double>(features_.odd_sizes(point));
  if (has_prior_) against += prior_score_trials * prior_weight_ * trusted_score(row.back());
  return std::exp(-against / static_cast<double>(trials_));
}

std::vector<double> Surrogate::worths(const std::vector<Point>& points) const {
  const std::vector<models::FeatureRow> rows = features_.rows_of(points);
  const std::vector<Posterior> posteriors = process_.predict(rows);
  const std::vector<double> ranked = tree_share_ > 0 ? trees_.predict(rows) : std::vector<double>();
  const std::vector<Posterior> second = limits_ ? second_measure_.predict(rows) : std::vector<Posterior>();
  std::vector<double> all(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const double mean =
        ranked.empty() ? posteriors[i].mean : std::lerp(posteriors[i].mean, ranked[i], tree_share_);
    all[i] = expected_improvement(to_beat_, {mean, deviation_factor * posteriors[i].deviation}) *
             preference_for(points[i], rows[i]);
    if (limits_) all[i] *= chance_between(*limits_, second[i]);
  }
  return all;
}

}  // namespace perfcast::tuner
