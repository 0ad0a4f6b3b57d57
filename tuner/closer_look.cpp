#include "tuner/closer_look.h"

#include <algorithm>
#include <cmath>

#include "study/forecasts.h"
#include "study/front.h"
#include "tuner/standings.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Trial;

constexpr const char* closer_purpose = "closer";
constexpr double usual_closeness = 1;
constexpr double closest = 2;
// A probe that takes more than this share of its job is better left to the whole run.
constexpr double dearest_probe_share = 0.2;
// A rival is a trial that this many of its standard deviations would put ahead of the leader.
constexpr double rival_deviations = 1;
// A job that two usual probes cannot see to its end is unlikely to be seen by more.
constexpr size_t most_bounds_retried = 2;

// A forecast is vague at this many times the uncertainty of the best trial's, taken as a tenth at least.
constexpr double vague_ratio = 2;
constexpr double least_vague_uncertainty = 0.1;

// Turns end once the wander that is left in a trial's time is below this, or it has had so many probes.
constexpr double least_wander = 0.02;
constexpr size_t most_probes_in_turns = 10;
// A trial stays in the turns while this many deviations of its gap to the leader would close that gap.
constexpr double turn_deviations = 2;

bool may_look_closer(const History& history, const Trial& trial, double closeness) {
  if (!trial.is_forecast || trial.closeness >= closeness || history.running().contains(trial.point))
    return false;
  if (!trial.ok()) return true;
  // It has had a probe at each closeness up to its own, which tells about how long the next will take.
  return closeness * trial.spent_seconds <= dearest_probe_share * *trial.seconds;
}

// The leader and those that may be better in truth, at most so many.
std::vector<const Trial*> rivals(const History& history, size_t most) {
  if (history.goal().has_second) return study::front_of(history);
  std::vector<const Trial*> order = leaders(history);
  if (order.empty()) return order;
  const CostScale scale(history);
  const double to_beat = scale.cost_of(*order.front()->value);
  std::erase_if(order, [&](const Trial* trial) {
    return scale.cost_of(*trial->value) - rival_deviations * trial->uncertainty > to_beat;
  });
  order.resize(std::min(order.size(), most));
  return order;
}

std::optional<study::Request> look_at(const std::vector<const Trial*>& trials, const History& history,
                                      double closeness) {
  for (const Trial* trial : trials) {
    if (may_look_closer(history, *trial, closeness))
      return study::Request{
          .point = trial->point, .purpose = closer_purpose, .again = true, .closeness = closeness};
  }
  return std::nullopt;
}

// One more usual probe of the contender that has had the fewest, so that all meet the same spells of load.
std::optional<study::Request> next_turn(const History& history, size_t most) {
  const double scatter = study::probe_scatter(history);
  std::vector<const Trial*> order = leaders(history);
  std::erase_if(order, [](const Trial* trial) { return !trial->is_forecast; });
  if (order.empty()) return std::nullopt;
  const Trial& leader = *order.front();
  std::erase_if(order, [&](const Trial* trial) {
    return std::log(*trial->value / *leader.value) >
           turn_deviations * std::hypot(wander_of(*trial, scatter), wander_of(leader, scatter));
  });
  if (order.size() < 2) return std::nullopt;
  order.resize(std::min(order.size(), most));
  for (const study::Repeat& repeat : history.repeats()) {
    if (!repeat.value) std::erase(order, &history.trials()[repeat.trial]);  // it was cancelled, or saw no end
  }
  std::erase_if(order, [&](const Trial* trial) {
    const size_t probes = trial->probed_seconds.size();
    const double with_next = trial->spent_seconds * (1 + 1 / static_cast<double>(probes));
    return probes >= most_probes_in_turns || wander_of(*trial, scatter) < least_wander ||
           with_next > dearest_probe_share * *trial->seconds || history.running().contains(trial->point);
  });
  if (order.empty()) return std::nullopt;
  const Trial* next =
      std::ranges::min(order, {}, [](const Trial* trial) { return trial->probed_seconds.size(); });
  return study::Request{
      .point = next->point, .purpose = closer_purpose, .again = true, .closeness = usual_closeness};
}

}  // namespace

double wander_of(const Trial& trial, double scatter) {
  return scatter / std::sqrt(std::max<size_t>(trial.probed_seconds.size(), 1));
}

std::vector<const Trial*> long_shots(const History& history, const Trial& best, double seconds) {
  if (!history.goal().wall_time || history.goal().maximize) return {};
  const double usual = std::max(best.forecast ? best.forecast->uncertainty() : 0, least_vague_uncertainty);
  std::vector<const Trial*> vague = leaders(history);
  std::erase_if(vague, [&](const Trial* trial) {
    return !trial->is_forecast || trial->forecast->may_end_sooner ||
           trial->uncertainty < vague_ratio * usual || trial->forecast->low >= seconds;
  });
  return vague;
}

std::optional<study::Request> retry_bound(const History& history) {
  const Trial* best = history.best();
  const Trial* lowest = nullptr;
  size_t retried = 0;
  for (const Trial& trial : history.trials()) {
    if (trial.verdict != study::Verdict::at_least) continue;
    const bool is_running = history.running().contains(trial.point);
    retried += trial.closeness >= usual_closeness || is_running ? 1 : 0;
    const bool is_beaten =
        best != nullptr && history.goal().is_least_time_alone() && trial.seconds > best->seconds;
    if (!is_beaten && may_look_closer(history, trial, usual_closeness) &&
        (lowest == nullptr || trial.seconds < lowest->seconds))
      lowest = &trial;
  }
  if (lowest == nullptr || retried >= most_bounds_retried) return std::nullopt;
  return study::Request{
      .point = lowest->point, .purpose = closer_purpose, .again = true, .closeness = usual_closeness};
}

std::optional<study::Request> closer_look(const History& history) {
  if (auto request = retry_bound(history)) return request;
  const auto field = static_cast<size_t>(std::ceil(std::sqrt(history.trials().size())));
  if (auto request = look_at(rivals(history, field), history, usual_closeness)) return request;
  if (!history.running().empty() || history.goal().has_second) return std::nullopt;
  // Each would otherwise get a whole run, where a usual probe may rule it out.
  if (const Trial* best = history.best(); best != nullptr && best->is_forecast) {
    if (auto request = look_at(long_shots(history, *best, best->forecast->high), history, usual_closeness))
      return request;
  }
  const std::vector<const Trial*> finalists = rivals(history, (field + 1) / 2);
  if (auto request = finalists.size() > 1 ? look_at(finalists, history, closest) : std::nullopt)
    return request;
  // Whole runs tell more, and a study that has begun them does not go back.
  if (!history.goal().is_least_time_alone() ||
      std::ranges::any_of(history.trials(), &Trial::has_run_after_probe))
    return std::nullopt;
  return next_turn(history, field);
}

}  // namespace perfcast::tuner
