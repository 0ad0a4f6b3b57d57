#include "tuner/trade_off.h"

#include <algorithm>
#include <array>

#include "study/front.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Trial;

// The first objective's. The ends of the front come early, as they set its scale.
constexpr std::array first_weights = {0.5, 1.0, 0.0, 0.75, 0.25};
// Knowles's share of the weighted sum, which breaks ties between equal maxima.
constexpr double sum_share = 0.05;
// The median of three ignores one disturbed run.
constexpr size_t front_runs = 3;

// For each trial that has one, the share of the others with a better value. Ranks need no common unit.
std::vector<double> shares_ahead(const History& history, std::optional<double> Trial::* measure,
                                 bool maximize) {
  const double sign = maximize ? -1 : 1;
  std::vector<double> sorted;
  for (const Trial& trial : history.trials()) {
    if (trial.ok()) sorted.push_back(sign * *(trial.*measure));
  }
  std::ranges::sort(sorted);
  std::vector<double> shares;
  for (const Trial& trial : history.trials()) {
    const auto ahead =
        trial.ok() ? std::ranges::lower_bound(sorted, sign * *(trial.*measure)) - sorted.begin() : 0;
    shares.push_back(static_cast<double>(ahead) / static_cast<double>(history.trials().size()));
  }
  return shares;
}

// The augmented Chebyshev function, which also reaches the hollow parts of a front. It is above 0.
std::vector<double> weighted_costs(const History& history, double weight) {
  std::vector<double> costs = shares_ahead(history, &Trial::value, history.goal().maximize);
  const std::vector<double> second =
      shares_ahead(history, &Trial::second_value, history.goal().maximize_second);
  for (size_t i = 0; i < costs.size(); ++i) {
    const double one = weight * costs[i];
    const double other = (1 - weight) * second[i];
    costs[i] = sum_share * (1 + costs[i] + second[i]) + std::max(one, other);
  }
  return costs;
}

}  // namespace

TradeOffSearch::TradeOffSearch(const study::Space& space, const SearchOptions& options) {
  for (size_t turn = 0; turn < first_weights.size(); ++turn) {
    SearchOptions own = options;
    own.seed = options.seed * first_weights.size() + turn;
    searches_.emplace_back(space, own);
  }
}

std::optional<study::Request> TradeOffSearch::ask(const History& history) {
  const size_t turn = history.configurations() % first_weights.size();
  return searches_[turn].ask(history.with_costs(weighted_costs(history, first_weights[turn])));
}

std::optional<study::Request> FrontCheck::ask(const History& history) {
  std::vector<const Trial*> due = study::front_of(history);
  std::erase_if(due, [&](const Trial* trial) {
    const auto was_cancelled = [&](const study::Repeat& repeat) {
      return &history.trials()[repeat.trial] == trial && repeat.was_cancelled;
    };
    return trial->values.size() >= front_runs || history.running().contains(trial->point) ||
           std::ranges::any_of(history.repeats(), was_cancelled);
  });
  if (due.empty()) return std::nullopt;
  const Trial* next = std::ranges::min(due, {}, [](const Trial* trial) { return trial->values.size(); });
  return study::Request{next->point, "front", true};
}

}  // namespace perfcast::tuner
