#include "tuner/tuning.h"

#include <algorithm>
#include <memory>

#include "study/front.h"
#include "tuner/closer_look.h"
#include "tuner/confirmation.h"
#include "tuner/standings.h"
#include "tuner/trade_off.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Request;

// The check gets a share of a budget in time, but no more than the longest check takes in runs of the best.
constexpr double checked_share = 0.2;
constexpr double longest_check_runs = 110;
// Whole runs that would take more of a budget than this get no room, as they would leave no search.
constexpr double most_confirming_share = 0.8;

class Asking : public study::Strategy {
 public:
  explicit Asking(std::function<std::optional<Request>(const History&)> ask) : ask_(std::move(ask)) {}

  std::optional<Request> ask(const History& history) override { return ask_(history); }

 private:
  std::function<std::optional<Request>(const History&)> ask_;
};

// A search ends early enough for this, and cuts no trial short, which would waste what that had spent.
bool has_room_for_check(const study::Budget& budget, const History& history) {
  const study::Trial* best = history.best();
  if (best == nullptr) return true;
  const double left = seconds_left(budget, history);
  const double run_seconds = best->spent_seconds / static_cast<double>(best->values.size());
  return left > std::min(checked_share * (left + history.spent_seconds()), longest_check_runs * run_seconds);
}

// With two objectives there is no one winner to be clear of, nor a gain.
Finding as_front(const Finding& finding, const History& history) {
  const std::vector<const study::Trial*> front = study::front_of(history);
  const bool has_none = front.empty() || (finding.has_given_up && finding.winner == nullptr);
  return {.winner = has_none ? nullptr : front.front(),
          .baseline = finding.baseline,
          .runs = finding.runs,
          .unsettled = finding.unsettled,
          .has_given_up = finding.has_given_up};
}

}  // namespace

Finding probe_and_confirm(study::Strategy& first, const study::Problem& problem, const History& history,
                          const study::Budget& budget, const Advance& advance, const WholeRuns& whole_runs) {
  Confirmation confirmation(problem.baseline, budget, whole_runs.each);
  // Whether the whole runs and this share of the other time would still be left.
  const auto has_room = [&](double share) {
    const double left = seconds_left(budget, history);
    if (std::isinf(left)) return true;
    const double all = left + history.spent_seconds();
    const double needed = whole_runs.are_wanted ? confirmation.seconds_needed(history) : 0;
    const double kept = needed <= most_confirming_share * all ? needed : 0;
    return left > kept + share * (all - kept);
  };
  Asking probes([&](const History& now) { return has_room(checked_share) ? first.ask(now) : std::nullopt; });
  advance(probes, Stage::search);
  Asking closer(
      [&](const History& now) { return has_room(checked_share / 4) ? closer_look(now) : std::nullopt; });
  advance(closer, Stage::closer_probes);
  if (whole_runs.are_wanted) advance(confirmation, Stage::confirmation);
  const Finding finding = confirmation.finding(history);
  return history.goal().has_second ? as_front(finding, history) : finding;
}

Finding tune(const study::Problem& problem, const History& history, const study::Budget& budget,
             const SearchOptions& options, const Advance& advance, const WholeRuns& whole_runs) {
  const bool has_two = history.goal().has_second;
  std::unique_ptr<study::Strategy> search;
  if (has_two)
    search = std::make_unique<TradeOffSearch>(problem.space, options);
  else
    search = std::make_unique<Search>(problem.space, options);
  if (history.by_probes()) {
    Asking glances([&](const History& now) {
      if (auto closer = retry_bound(now)) return closer;
      std::optional<Request> request = search->ask(now);
      if (request) request->closeness = glance_closeness;
      return request;
    });
    return probe_and_confirm(glances, problem, history, budget, advance, whole_runs);
  }
  FinalCheck check(problem.baseline, budget);
  FrontCheck front_check;
  Asking limited([&](const History& now) {
    return !options.noisy || has_room_for_check(budget, now) ? search->ask(now) : std::nullopt;
  });
  advance(limited, Stage::search);
  if (options.noisy && history.best() != nullptr)
    advance(has_two ? static_cast<study::Strategy&>(front_check) : check, Stage::check);
  Finding finding = check.finding(history);
  if (has_two) return as_front(finding, history);
  if (const std::vector<const study::Trial*> order = leaders(history); !options.noisy)
    finding.is_clear = order.size() > 1 && order[0]->value != order[1]->value;
  return finding;
}

}  // namespace perfcast::tuner
