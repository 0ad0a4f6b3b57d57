#include "tuner/stopping.h"

#include <algorithm>

#include "tuner/standings.h"

namespace perfcast::tuner {
namespace {

// The search needs the order among this share of the trials.
constexpr double good_share = 0.15;
// Any trial may take this many times as long as the best, and more among the first, which teach most.
constexpr double exact_margin = 1.1;
constexpr double early_margin = 2;  // divided by the number of trials
// A good trial must outlast a burst of load, and a short one the jitter of starting a process.
constexpr double noisy_margin = 1.5;
constexpr double noisy_slack_seconds = 0.1;

}  // namespace

std::optional<double> cutoff_seconds(const study::History& history, bool noisy) {
  if (!history.goal().wall_time || history.goal().maximize) return std::nullopt;
  const std::vector<const study::Trial*> order = leaders(history);
  if (order.empty()) return std::nullopt;
  const auto timed = static_cast<double>(
      std::ssize(order) + std::ranges::count_if(history.trials(), &study::Trial::is_lower_bound));
  const double best = *order.front()->value * (1 + early_margin / timed);
  const double last_good = *order[std::min(static_cast<size_t>(good_share * timed), order.size() - 1)]->value;
  return std::max(noisy ? noisy_margin * best + noisy_slack_seconds : exact_margin * best, last_good);
}

}  // namespace perfcast::tuner
