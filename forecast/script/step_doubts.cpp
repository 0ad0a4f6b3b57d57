#include "forecast/script/step_doubts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "forecast/script/plan.h"
#include "forecast/skip/permit.h"

namespace perfcast::forecast {
namespace {

using collector::ScriptStep;
using Fate = ScriptStep::Fate;

// A step that is over so soon may have given up. Python takes part of that to start.
constexpr double at_once_seconds = 0.4;

// In seconds since 1970, with the program.
std::multimap<double, std::string> skips_in(const collector::Timeline& timeline) {
  std::multimap<double, std::string> skips;
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::LoopVisit& visit : process.visits) {
      if (const std::optional<double> skipped = first_skip(visit))
        skips.emplace(process.started + *skipped, process.program);
    }
  }
  return skips;
}

// Empty where nothing is wrong.
std::string suspect_step(const ScriptStep& step, const ScriptStep* unfinished, const ScriptStep* skipped,
                         bool is_sample, const collector::Incidents& incidents) {
  const bool ends_at_once = step.fate == Fate::ended && step.ended - step.began < at_once_seconds;
  const std::string input = step.has_other_nodes && !incidents.read_back.empty()
                                ? incidents.read_back.back().name
                                : step.unfinished_input;
  if (unfinished && !input.empty())
    return fmt::format("{} read {}, which the probe had left unfinished", step.app, input);
  if (unfinished && ends_at_once && !is_sample)
    return fmt::format("{} ended at once, after the probe had left {} unfinished", step.app, unfinished->app);
  if (skipped && ends_at_once && step.reads_false)
    return fmt::format("{} ended at once on the false output of {}", step.app, skipped->app);
  return "";
}

}  // namespace

std::vector<StepDoubt> suspect_steps(const collector::Script& script, const collector::Timeline& timeline,
                                     const collector::Incidents& incidents) {
  const std::multimap<double, std::string> skips = skips_in(timeline);
  std::vector<StepDoubt> doubts;
  for (const std::string& driver : incidents.drivers) {
    const auto other = std::ranges::find_if(skips, [&](const auto& skip) { return skip.second != driver; });
    if (other == skips.end()) continue;
    double again = INFINITY;
    for (const trace::Trace& process : timeline.traces) {
      if (process.started > other->first) again = std::min(again, process.started - timeline.launched);
    }
    doubts.push_back(
        {fmt::format("{} has read the false results of {}, and may act on them", driver, other->second),
         again});
    break;
  }
  const auto start_of = [&](size_t place) {
    return place < script.steps.size() ? script.steps[place].began - timeline.launched : INFINITY;
  };
  std::set<size_t> thinned;
  std::set<std::pair<size_t, std::string>> looked_up;
  const ScriptStep* unfinished = nullptr;
  const ScriptStep* skipped = nullptr;
  const ScriptStep* first_false = nullptr;
  bool has_turned = false;
  const bool is_read = incidents.is_read_back_by_utility || !incidents.read_back.empty();
  for (const ScriptStep& step : script.steps) {
    if (step.fate == Fate::passed_over) thinned.insert(step.series);
    const auto skip = skips.lower_bound(step.began);
    const bool has_skipped = skip != skips.end() && (step.fate == Fate::running || skip->first <= step.ended);
    if (std::string sentence = step.is_sleep() ? ""
                                               : suspect_step(step, unfinished, skipped,
                                                              thinned.contains(step.series), incidents);
        !sentence.empty()) {
      doubts.push_back({std::move(sentence), step.began - timeline.launched});
      break;
    }
    if (step.is_left_unfinished()) unfinished = &step;
    if (!first_false && (has_skipped || step.is_left_unfinished())) first_false = &step;
    if (has_skipped) skipped = &step;
    if (has_turned || (!has_skipped && step.fate < Fate::ended_early) ||
        !looked_up.emplace(step.script, step.app).second)
      continue;
    // A wait leaves no results, but what it waits for has had less time.
    if (const std::optional<Turning> turning = turning_after(script, step, step.is_left_unfinished());
        turning && (turning->is_loop || !step.is_sleep())) {
      doubts.push_back({turning->sentence, start_of(turning->first_unsure), turning->is_loop});
      has_turned = true;
    }
  }
  if (const auto turning = first_false && is_read && !has_turned
                               ? turning_of_later_script(script, *first_false)
                               : std::nullopt)
    doubts.push_back({turning->sentence, start_of(turning->first_unsure), turning->is_loop});
  return doubts;
}

}  // namespace perfcast::forecast
