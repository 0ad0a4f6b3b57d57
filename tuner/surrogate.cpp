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
// The trees' share of the forecast starts here, as if it had been earned by this much squared disagreement.
constexpr double first_tree_share = 0.3;
constexpr double tree_share_inertia = 3;
// Neither model is ever shut out, or it could not earn its share back.
constexpr double least_tree_share = 0.1;
constexpr double most_tree_share = 0.7;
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

}  // namespace

Surrogate::Surrogate(const study::Space& space, Method method, const Prior* prior)
    : method_(method),
      has_prior_(prior != nullptr),
      features_(space, prior),
      process_(features_.expected_axes()),
      trees_(method == Method::regression ? models::fit_regressor : models::fit_ranker),
      second_measure_(features_.expected_axes()) {}

double Surrogate::trend_of(const models::FeatureRow& row) const {
  return has_prior_ ? prior_weight_ * (row.back() - prior_level_) : 0;
}

void Surrogate::learn(const History& history) {
  const std::vector<models::FeatureRow> rows = features_.rows_of(points_of(history));
  const std::vector<double> standing = standings(history);
  if (has_prior_) {
    std::vector<double> scores;
    scores.reserve(rows.size());
    for (const models::FeatureRow& row : rows) scores.push_back(row.back());
    prior_weight_ = weight_earned(scores, standing);
    prior_level_ = mean_of(scores);
  }
  std::vector<double> rest = standing;
  for (size_t i = 0; i < rows.size(); ++i) rest[i] -= trend_of(rows[i]);
  process_.fit(rows, rest, features_.rows_of({history.running().begin(), history.running().end()}));

  tree_share_ = earned_tree_share(history, standing);
  if (tree_share_ > 0)
    trees_.follow(rows, method_ == Method::regression ? costs(history) : standing, standing);
  learn_limit(history, rows);

  std::vector<const Trial*> order = leaders(history);
  order.resize(std::min(order.size(), leaders_compared));
  std::vector<models::FeatureRow> best;
  best.reserve(order.size());
  for (const Trial* leader : order) best.push_back(rows[leader - history.trials().data()]);
  const std::vector<Posterior> posteriors = process_.predict(best);
  to_beat_ = std::ranges::max(standing);
  for (size_t i = 0; i < best.size(); ++i)
    to_beat_ = std::min(to_beat_, posteriors[i].mean + trend_of(best[i]));
}

// The mix of the two forecasts that would have had the least squared error.
double Surrogate::earned_tree_share(const History& history, const std::vector<double>& standing) const {
  if (method_ != Method::blend) return method_ == Method::process ? 0 : 1;
  if (standing.size() < fewest_for_trees) return 0;
  double earned = tree_share_inertia * first_tree_share;
  double at_stake = tree_share_inertia;
  for (const auto& [point, forecast] : forecasts_) {
    const Trial* trial = history.find(point);
    if (trial == nullptr) continue;
    const double disagreement = forecast.by_trees - forecast.by_process;
    earned += disagreement * (standing[trial - history.trials().data()] - forecast.by_process);
    at_stake += disagreement * disagreement;
  }
  return std::clamp(earned / at_stake, least_tree_share, most_tree_share);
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

std::vector<Appraisal> Surrogate::appraise(const std::vector<Point>& points) const {
  const std::vector<models::FeatureRow> rows = features_.rows_of(points);
  const std::vector<Posterior> posteriors = process_.predict(rows);
  const std::vector<double> ranked = tree_share_ > 0 ? trees_.predict(rows) : std::vector<double>();
  const std::vector<Posterior> second = limits_ ? second_measure_.predict(rows) : std::vector<Posterior>();
  std::vector<Appraisal> appraisals(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    Appraisal& appraisal = appraisals[i];
    appraisal.by_process = posteriors[i].mean + trend_of(rows[i]);
    appraisal.by_trees = ranked.empty() ? appraisal.by_process : ranked[i];
    const double mean = std::lerp(appraisal.by_process, appraisal.by_trees, tree_share_);
    appraisal.worth = expected_improvement(to_beat_, {mean, posteriors[i].deviation});
    if (limits_) appraisal.worth *= chance_between(*limits_, second[i]);
  }
  return appraisals;
}

}  // namespace perfcast::tuner
