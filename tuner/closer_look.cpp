#include "tuner/closer_look.h"

#include <algorithm>
#include <cmath>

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

}  // namespace

std::optional<study::Request> retry_bound(const History& history) {
  const Trial* best = history.best();
  const Trial* lowest = nullptr;
  size_t retried = 0;
  for (const Trial& trial : history.trials()) {
    if (trial.verdict != study::Verdict::at_least) continue;
    const bool is_running = history.running().contains(trial.point);
    retried += trial.closeness >= usual_closeness || is_running ? 1 : 0;
    const bool is_beaten = best != nullptr && history.goal().wall_time && !history.goal().has_second &&
                           trial.seconds > best->seconds;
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
  const std::vector<const Trial*> finalists = rivals(history, (field + 1) / 2);
  return finalists.size() > 1 ? look_at(finalists, history, closest) : std::nullopt;
}

}  // namespace perfcast::tuner
