// Sobol's total effects: how much a model of the trials changes when one parameter is drawn anew.
#include "tuner/importance.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/normal.h"
#include "base/statistics.h"
#include "models/gp/online_gp.h"
#include "tuner/features.h"
#include "tuner/standings.h"
#include "tuner/statistics.h"

namespace perfcast::tuner {
namespace {

using study::Point;

constexpr size_t fewest_trials = 10;
constexpr size_t most_weighed_trials = 200;  // The cost is cubic.
constexpr size_t sampled_points = 2000;
// The model must order trials that it has not seen at least this well, by rank correlation.
constexpr double least_skill = 0.3;
constexpr size_t folds = 5;
// With more numbers than this, a parameter is taken for a range, of which a search tries mostly a small part.
constexpr size_t most_listed_values = 3;
// A trend in each number carries the model into the slow regions, where a search makes few trials.
// The trials that finish span a small part of its rise, so it is far above their variance of 1.
constexpr double trend_variance = 16;
constexpr int imputation_rounds = 4;

// By their parameters, so that the order in which they ended has no say.
std::vector<const study::Trial*> weighed_trials(const study::History& history) {
  std::vector<const study::Trial*> trials;
  for (const study::Trial& trial : history.trials()) {
    if (trial.value && (trial.ok() || (trial.is_lower_bound() && !history.goal().maximize)))
      trials.push_back(&trial);
  }
  std::ranges::sort(trials, {}, &study::Trial::params);
  return base::evenly_chosen(trials, most_weighed_trials);
}

std::string spelling_in(const study::Trial& trial, const std::string& name) {
  return trial.params.contains(name) ? trial.params.at(name) : "";
}

bool doubles(const study::Parameter& listed) {
  for (size_t i = 1; static_cast<double>(i) < listed.count(); ++i) {
    if (listed.value_number(i) != 2 * listed.value_number(i - 1)) return false;
  }
  return true;
}

// Its values count alike, however often a search has come back to each.
study::Parameter parameter_as_tried(const std::string& name, const study::History& history) {
  std::set<std::string> spellings;
  for (const study::Trial& trial : history.trials()) spellings.insert(spelling_in(trial, name));
  // That it is absent is the effect of the parameter on which it depends.
  if (spellings.size() > 1 && std::ranges::none_of(history.trials(), [&](const study::Trial& trial) {
        return trial.params.contains(name) && trial.params.at(name).empty();
      }))
    spellings.erase("");
  study::Parameter listed(name, {spellings.begin(), spellings.end()});
  if (listed.is_word() || spellings.size() <= most_listed_values || doubles(listed)) return listed;
  const double least = listed.value_number(0);
  const double most = listed.value_number(spellings.size() - 1);
  // The scale on which the values leave the smaller gaps.
  const auto gaps = [&](const study::Parameter& range) {
    double squares = 0;
    for (size_t i = 1; i < spellings.size(); ++i)
      squares += std::pow(
          range.position_of(listed.value_number(i)) - range.position_of(listed.value_number(i - 1)), 2);
    return squares;
  };
  study::Parameter linear(name, study::Range{least, most});
  study::Parameter logarithmic(name, study::Range{least, most, 0, true});
  constexpr double least_logarithmic_ratio = 30;
  const bool is_logarithmic =
      least > 0 && most >= least_logarithmic_ratio * least && 2 * gaps(logarithmic) < gaps(linear);
  return is_logarithmic ? logarithmic : linear;
}

struct Costs {
  std::vector<models::FeatureRow> rows;
  std::vector<double> values;  // standardised
  std::vector<bool> is_bound;
  std::vector<double> noises;  // a further variance for each, which only an imputed value has
};

Costs finished_of(const Costs& costs) {
  Costs finished;
  for (size_t i = 0; i < costs.rows.size(); ++i) {
    if (costs.is_bound[i]) continue;
    finished.rows.push_back(costs.rows[i]);
    finished.values.push_back(costs.values[i]);
  }
  finished.is_bound.resize(finished.rows.size());
  finished.noises.resize(finished.rows.size());
  return finished;
}

// For each trial, by a model of the other folds.
std::vector<models::Posterior> held_out_posteriors(const std::vector<models::KernelAxis>& expected,
                                                   const Costs& costs) {
  std::vector<models::Posterior> posteriors(costs.rows.size());
  for (size_t fold = 0; fold < folds; ++fold) {
    std::vector<models::FeatureRow> seen;
    std::vector<models::FeatureRow> unseen;
    std::vector<double> targets;
    std::vector<double> noises;
    for (size_t i = 0; i < costs.rows.size(); ++i) {
      (i % folds == fold ? unseen : seen).push_back(costs.rows[i]);
      if (i % folds == fold) continue;
      targets.push_back(costs.values[i]);
      noises.push_back(costs.noises[i]);
    }
    models::OnlineGp model(expected);
    model.fit(seen, targets, {}, noises);
    size_t i = fold;
    for (const models::Posterior& posterior : model.predict(unseen))
      posteriors[std::exchange(i, i + folds)] = posterior;
  }
  return posteriors;
}

// The mean of a normal distribution's part above the bound.
double mean_above(const models::Posterior& posterior, double bound) {
  const double distance = (bound - posterior.mean) / posterior.deviation;
  constexpr double farthest = 5;
  if (!(distance < farthest)) return bound;
  return posterior.mean + posterior.deviation * base::normal_mean_above(distance);
}

// Taken as measured, stopped trials would all seem as slow as their cutoff. So each gets what the model
// expects beyond its bound (Schmee and Hahn's method), at first by the finished trials alone.
void impute_bounds(const std::vector<models::KernelAxis>& expected, Costs& costs) {
  if (std::ranges::count(costs.is_bound, true) == 0) return;
  const std::vector<double> bounds = costs.values;
  const Costs finished = finished_of(costs);
  models::OnlineGp of_finished(expected);
  of_finished.fit(finished.rows, finished.values, {});
  for (int round = 0; round < imputation_rounds; ++round) {
    const auto posteriors =
        round == 0 ? of_finished.predict(costs.rows) : held_out_posteriors(expected, costs);
    for (size_t i = 0; i < bounds.size(); ++i) {
      if (!costs.is_bound[i]) continue;
      costs.values[i] = mean_above(posteriors[i], bounds[i]);
      costs.noises[i] = std::pow(posteriors[i].deviation, 2);
    }
  }
}

bool standardise(std::vector<double>& values) {
  const double mean = mean_of(values);
  const double spread = std::sqrt(scatter_of(values) / static_cast<double>(values.size()));
  for (double& value : values) value = (value - mean) / spread;
  return spread > 0;
}

std::vector<double> means_of(const std::vector<models::Posterior>& posteriors) {
  std::vector<double> means;
  std::ranges::transform(posteriors, std::back_inserter(means), &models::Posterior::mean);
  return means;
}

// By Jansen's estimator.
std::vector<Importance> total_effects(const std::vector<study::Parameter>& parameters,
                                      const Features& features, const models::OnlineGp& model) {
  study::Random random(sampled_points);
  std::vector<Point> points(sampled_points);
  for (Point& point : points) {
    for (const study::Parameter& parameter : parameters)
      point.push_back(parameter.value_at(std::uniform_real_distribution<>()(random)));
  }
  const std::vector<double> before = means_of(model.predict(features.rows_of(points)));
  std::vector<Importance> all;
  double total = 0;
  for (size_t changed = 0; changed < parameters.size(); ++changed) {
    if (parameters[changed].count() <= 1) continue;
    std::vector<Point> moved = points;
    for (size_t i = 0; i < points.size(); ++i) moved[i][changed] = points[(i + 1) % points.size()][changed];
    const std::vector<double> after = means_of(model.predict(features.rows_of(moved)));
    double effect = 0;
    for (size_t i = 0; i < points.size(); ++i) effect += (after[i] - before[i]) * (after[i] - before[i]);
    all.push_back({parameters[changed].name(), effect});
    total += effect;
  }
  if (total <= 0) return {};
  for (Importance& importance : all) importance.share /= total;
  std::ranges::stable_sort(all, std::greater(), &Importance::share);
  return all;
}

}  // namespace

std::vector<Importance> importances(const study::Space& space, const study::History& history) {
  const std::vector<const study::Trial*> trials = weighed_trials(history);
  if (static_cast<size_t>(std::ranges::count_if(trials, &study::Trial::ok)) < fewest_trials) return {};
  std::vector<std::string> names = study::names_of(space.parameters());
  std::ranges::sort(names);
  std::vector<study::Parameter> parameters;
  parameters.reserve(names.size());
  for (const std::string& name : names) parameters.push_back(parameter_as_tried(name, history));
  const study::Space tried(parameters);
  const Features features(tried, nullptr);
  std::vector<models::KernelAxis> expected = features.expected_axes();
  for (models::KernelAxis& axis : expected) axis.slope = axis.stretch > 0 ? trend_variance : 0;

  // Not the standings, which would stretch the small differences among the many trials near the best.
  const CostScale scale(history);
  Costs costs;
  std::vector<Point> points;
  for (const study::Trial* trial : trials) {
    Point& point = points.emplace_back();
    for (const study::Parameter& parameter : parameters)
      point.push_back(
          parameter.read(spelling_in(*trial, parameter.name())).value_or(parameter.value_at(0.5)));
    costs.values.push_back(scale.cost_of(trial->value.value_or(0)));
    costs.is_bound.push_back(!trial->ok());
  }
  costs.rows = features.rows_of(points);
  costs.noises.resize(points.size());
  if (!standardise(costs.values)) return {};
  // A bound tells more of when its trial ran than of its parameters, and an imputed one would flatter the
  // model.
  const Costs finished = finished_of(costs);
  if (rank_correlation(means_of(held_out_posteriors(expected, finished)), finished.values) < least_skill)
    return {};
  impute_bounds(expected, costs);
  standardise(costs.values);
  models::OnlineGp model(expected);
  model.fit(costs.rows, costs.values, {}, costs.noises);
  return total_effects(parameters, features, model);
}

}  // namespace perfcast::tuner
