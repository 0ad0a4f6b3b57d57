#include "forecast/script/plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfcast::forecast {
namespace {

using collector::PlannedWork;

// A script around a step, and the first of its commands that may have led there.
struct Caller {
  size_t id = 0;
  const collector::StartedScript* script = nullptr;
  std::optional<size_t> work;  // none where its text has no such command
};

std::vector<Caller> callers_of(const collector::Script& all, const collector::ScriptStep& step) {
  std::vector<Caller> callers;
  std::string app = step.app;
  for (size_t id = step.script; id > 0 && id <= all.scripts.size(); id = all.scripts[id - 1].outer) {
    const collector::StartedScript& script = all.scripts[id - 1];
    const std::vector<PlannedWork>& work = script.plan->work;
    const auto found = std::ranges::find_if(work, [&](const PlannedWork& one) { return one.may_be(app); });
    callers.push_back(
        {id, &script, found == work.end() ? std::nullopt : std::optional<size_t>(found - work.begin())});
    app = script.app;
  }
  return callers;
}

std::string describe(const collector::Decision& decision, const std::string& script,
                     const collector::ScriptStep& step) {
  return fmt::format("the {} at line {} of {} may depend on {}", decision.is_loop ? "loop" : "work",
                     decision.line, script,
                     step.is_sleep() ? "the time that passes"
                                     : "the results of " + step.app + ", which the probe did not compute");
}

}  // namespace

bool may_be_followed(const collector::Script& script, const collector::ScriptStep& step) {
  return std::ranges::any_of(callers_of(script, step), [](const Caller& caller) {
    const std::vector<PlannedWork>& work = caller.script->plan->work;
    return !caller.work || *caller.work + 1 < work.size() || work[*caller.work].repeats;
  });
}

std::optional<Turning> turning_after(const collector::Script& script, const collector::ScriptStep& step,
                                     bool is_unfinished) {
  for (const auto& [id, caller, place] : callers_of(script, step)) {
    const auto& [work, decisions, has_loose_background, echoed_words] = *caller->plan;
    if (work.empty())
      return Turning{"the script's text could not be read, and it may act on results", false, step.id};
    const auto decision =
        std::ranges::find_if(decisions, [&, own = place.value_or(0)](const collector::Decision& one) {
          return one.follows > own && (is_unfinished || !one.tests_files);
        });
    if (decision == decisions.end()) continue;
    // The steps up to it still come, as far as they are plainly those of the text.
    size_t next = step.id;
    size_t planned = place.value_or(work.size());
    for (size_t i = 0; i + 1 < step.id; ++i)
      planned += script.steps[i].script == id && script.steps[i].app == step.app;
    for (++planned;
         planned < decision->follows && next < script.steps.size() && script.steps[next].script == id &&
         !work[planned].repeats && work[planned].may_be(script.steps[next].app);
         ++planned)
      ++next;
    return Turning{describe(*decision, caller->outer == 0 ? "the script" : caller->app, step),
                   decision->is_loop, next};
  }
  return std::nullopt;
}

std::optional<Turning> turning_of_later_script(const collector::Script& script,
                                               const collector::ScriptStep& step) {
  for (const collector::StartedScript& later : script.scripts) {
    const auto decision = std::ranges::find(later.plan->decisions, false, &collector::Decision::tests_files);
    if (later.steps_before >= step.id && decision != later.plan->decisions.end() && !later.is_installed)
      return Turning{describe(*decision, later.app, step), decision->is_loop, later.steps_before};
  }
  return std::nullopt;
}

}  // namespace perfcast::forecast
