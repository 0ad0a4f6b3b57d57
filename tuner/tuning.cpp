#include "tuner/tuning.h"

#include <algorithm>

#include "tuner/standings.h"

namespace perfcast::tuner {
namespace {

using study::History;

// The check gets a share of a budget in time, but no more than the longest check takes in runs of the best.
constexpr double checked_share = 0.2;
constexpr double longest_check_runs = 110;

// Ends a search early enough. It cuts no trial short, which would waste what that had spent.
class LeavingRoom : public study::Strategy {
 public:
  LeavingRoom(study::Strategy& search, const study::Budget& budget) : search_(search), budget_(budget) {}

  std::optional<study::Request> ask(const History& history) override {
    const study::Trial* best = history.best();
    if (best == nullptr) return search_.ask(history);
    const double left = seconds_left(budget_, history);
    const double run_seconds = best->spent_seconds / static_cast<double>(best->values.size());
    const double room =
        std::min(checked_share * (left + history.spent_seconds()), longest_check_runs * run_seconds);
    return left > room ? search_.ask(history) : std::nullopt;
  }

 private:
  study::Strategy& search_;
  study::Budget budget_;
};

}  // namespace

Finding tune(const study::Problem& problem, const History& history, const study::Budget& budget,
             const SearchOptions& options, const Advance& advance) {
  Search search(problem.space, options);
  FinalCheck check(problem.baseline, budget);
  if (options.noisy) {
    LeavingRoom limited(search, budget);
    advance(limited, false);
    if (history.best() != nullptr) advance(check, true);
    return check.finding(history);
  }
  advance(search, false);
  Finding finding = check.finding(history);
  const std::vector<const study::Trial*> order = leaders(history);
  finding.is_clear = order.size() > 1 && order[0]->value != order[1]->value;
  return finding;
}

}  // namespace perfcast::tuner
