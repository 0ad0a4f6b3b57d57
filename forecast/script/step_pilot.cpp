#include "forecast/script/step_pilot.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "base/duration.h"
#include "base/error.h"
#include "forecast/script/plan.h"
#include "forecast/skip/pilot.h"

namespace perfcast::forecast {
namespace {

using collector::ScriptStep;
using Fate = ScriptStep::Fate;

// What a `sleep` is to outlast may be just starting beside it.
constexpr double lone_sleep_seconds = 0.7;
constexpr double least_sleep_left_seconds = 1.5;
// A loop is thinned once so many turns in a row agree within this ratio, beyond the jitter of a start.
constexpr size_t agreeing_turns = 3;
constexpr double agreeing_ratio = 1.25;

// Of the latest steps, so many are gone through for those turns.
constexpr size_t most_recent_steps = 60;

// 0 for what it cannot read, such as `infinity`.
double seconds_of_sleep(const ScriptStep& step) try {
  double seconds = 0;
  for (const std::string& word : std::views::reverse(step.words)) {
    if (word.ends_with("sleep")) break;
    seconds += base::parse_duration(word);
  }
  return seconds;
} catch (const base::BadInput&) {
  return 0;
}

// Each turn stands alone: it has read the same real files as the others, and nothing that the job has
// written, and no step has run beside it or read what it wrote.
std::vector<const ScriptStep*> independent_turns(std::span<const ScriptStep> recent, size_t series) {
  std::vector<const ScriptStep*> turns;
  double later = INFINITY;
  for (const ScriptStep& step : std::views::reverse(recent)) {
    const bool is_last = later == INFINITY;
    if (step.reads_changed || step.has_other_nodes || step.ended > later + jitter_seconds ||
        (step.fate == Fate::running && !is_last))
      return {};
    later = step.began;
    if (step.series != series || step.fate == Fate::running) continue;
    if (!turns.empty() && step.inputs != turns.front()->inputs) return {};
    turns.push_back(&step);
    if (turns.size() == agreeing_turns) return turns;
  }
  return {};
}

}  // namespace

const ScriptStep* lone_step(const collector::Script& script) {
  const auto found = std::ranges::find(script.steps, Fate::running, &ScriptStep::fate);
  return std::ranges::count(script.steps, Fate::running, &ScriptStep::fate) == 1 ? &*found : nullptr;
}

std::vector<StepOrder> StepPilot::look(const collector::Script& script, const collector::Timeline& timeline,
                                       double now, const std::function<Ledger()>& make_ledger) {
  std::vector<StepOrder> orders;
  const ScriptStep* lone = lone_step(script);
  if (lone && lone->is_sleep() && !forecasts_.contains(lone->id)) {
    const double began = lone->began - timeline.launched;
    const double end = began + seconds_of_sleep(*lone);
    const double alone =
        std::max(began, std::ranges::max(script.steps, {}, &ScriptStep::ended).ended - timeline.launched);
    if (now - alone >= lone_sleep_seconds && end - now >= least_sleep_left_seconds &&
        end >= brief_job_seconds) {
      // It would have slept through what the steps beside it have skipped.
      const Ledger ledger = make_ledger();
      const double beside =
          ledger.saved(-INFINITY, INFINITY) - ledger.saved(-INFINITY, began + jitter_seconds);
      orders.push_back(end_early(*lone, {exactly(std::max(end - beside, now))}));
    }
  }
  if (now < brief_job_seconds) return orders;
  const auto recent = std::span(script.steps).last(std::min(script.steps.size(), most_recent_steps));
  std::set<size_t> tried = thinned_;
  std::optional<Ledger> ledger;
  for (const ScriptStep& step : recent) {
    if (step.turn + 1 < agreeing_turns || step.has_other_nodes || !tried.insert(step.series).second) continue;
    const std::vector<const ScriptStep*> turns = independent_turns(recent, step.series);
    if (turns.empty() || turning_after(script, step, true)) continue;
    if (!ledger) ledger.emplace(make_ledger());
    const auto [least, most] = std::ranges::minmax(
        turns | std::views::transform([&](const ScriptStep* turn) { return true_seconds(*turn, *ledger); }));
    if (most > agreeing_ratio * least + jitter_seconds) continue;
    thinned_.insert(step.series);
    orders.push_back({trace::guard::StepOrder::pass_over, step.series});
  }
  return orders;
}

StepOrder StepPilot::end_early(const ScriptStep& step, StepForecast forecast) {
  forecasts_[step.id] = std::move(forecast);
  return {trace::guard::StepOrder::end_early, step.id};
}

bool StepPilot::is_waiting(const collector::Script& script) const {
  if (forecasts_.empty()) return false;
  const ScriptStep& step = script.steps[forecasts_.rbegin()->first - 1];
  return step.fate == Fate::running && !step.cannot_end_early;
}

}  // namespace perfcast::forecast
