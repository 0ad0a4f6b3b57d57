#include "tuner/guidance.h"

#include <algorithm>
#include <cmath>

#include "tuner/standings.h"
#include "tuner/statistics.h"

namespace perfcast::tuner {
namespace {

// About the rank correlation between two unlike machines.
constexpr double first_weight = 0.7;
// The first weight counts as much as this many trials of ordinary spread.
constexpr double first_weight_trials = 3;
constexpr double best_trusted_score = -2;  // the best 2.3% of the space
constexpr size_t fewest_to_compare = 5;
// A correlation below this is common among a few dozen trials by chance.
constexpr double helpful_agreement = 0.3;
// A good prior keeps all trials near the top, where their order is beyond it. Its own picks then speak for
// it.
constexpr double helpful_pick = 0.05;  // as a share of the best value

}  // namespace

double trusted_score(double score) { return std::max(score, best_trusted_score); }

double weight_earned(std::span<const double> scores, std::span<const double> standings) {
  std::vector<double> trusted(scores.size());
  std::ranges::transform(scores, trusted.begin(), trusted_score);
  const double middle = mean_of(trusted);
  double shared = first_weight_trials * first_weight;
  for (size_t i = 0; i < trusted.size(); ++i) shared += (trusted[i] - middle) * standings[i];
  return shared / (first_weight_trials + scatter_of(trusted));
}

std::optional<Guidance> guidance_of(const Prior& prior, const study::History& history) {
  if (history.trials().size() < fewest_to_compare) return std::nullopt;
  const std::vector<double> scores = prior.scores(points_of(history));
  const std::vector<double> standing = standings(history);
  Guidance guidance{rank_correlation(scores, standing), weight_earned(scores, standing)};
  guidance.helped = guidance.agreement >= helpful_agreement;
  const std::vector<const study::Trial*> order = leaders(history);
  const auto pick = std::ranges::find(order, prior_purpose, &study::Trial::purpose);
  if (pick == order.end()) return guidance;
  guidance.best_pick = *pick;
  const double best = *order.front()->value;
  guidance.helped |= std::abs(*guidance.best_pick->value - best) <= helpful_pick * std::abs(best);
  return guidance;
}

}  // namespace perfcast::tuner
