#include "forecast/probe/keeping_score.h"

#include <algorithm>

#include "base/amount.h"
#include "base/duration.h"
#include "forecast/probe/answer.h"

namespace perfcast::forecast {
namespace {

std::string basis_of(const Probed& probed) {
  if (!probed.is_complete() || probed.may_end_sooner) return "";
  return probed.finished      ? "finished"
         : probed.is_modelled ? "modelled"
         : probed.has_skipped ? "skipped"
                              : "projected";
}

// Periodic work belongs to the loop ahead of it.
models::Course course_in(const Probed& probed) {
  models::Course course{.seconds = probed.prediction.seconds};
  double pause = course.seconds;
  for (const JobPhase& phase : probed.phases) pause -= phase.seconds;
  models::CoursePhase* last = nullptr;
  for (const JobPhase& phase : probed.phases) {
    if (!phase.stage) return {.seconds = course.seconds};
    if (phase.is_periodic && last) {
      const double share = phase.seconds / (last->seconds += phase.seconds);
      for (auto& [done, spent] : last->curve) spent = std::lerp(spent, done, share);
    } else if (phase.place.feature.empty() || phase.is_periodic) {
      pause += phase.seconds;
    } else if (const auto same = std::ranges::find_if(course.phases,
                                                      [&](const models::CoursePhase& other) {
                                                        return other.stage == phase.stage &&
                                                               other.loop == phase.place.feature;
                                                      });
               same != course.phases.end()) {
      last = &*same;
      last->seconds += phase.seconds;
      ++last->entries;
    } else {
      last = &course.phases.emplace_back(models::CoursePhase{.stage = *phase.stage,
                                                             .loop = phase.place.feature,
                                                             .pause = std::max(std::exchange(pause, 0), 0.0),
                                                             .seconds = phase.seconds,
                                                             .curve = phase.curve});
    }
  }
  course.tail = std::max(pause, 0.0);
  return course;
}

void allow_for_memory(const PeakMemory& earlier, Probed& probed) {
  if (!probed.memory || memory_limit(earlier.bytes) <= probed.memory->bytes) return;
  Memory& memory = *probed.memory;
  if (earlier.was_killed) {
    memory.limit = INFINITY;
    probed.caveats.push_back("a run of the same job was killed for lack of memory, at " +
                             base::bytes_text(earlier.bytes));
  } else if (memory_limit(memory.bytes) < earlier.bytes) {
    probed.caveats.push_back("a run of the same job held " + base::bytes_text(earlier.bytes) +
                             ", which is more than the probe shows");
  }
  memory.bytes = std::max(memory.bytes, earlier.bytes);
  memory.limit = std::max(memory.limit, memory_limit(earlier.bytes));
}

}  // namespace

void calibrate_and_keep(const History& history, const std::string& key, const ProbeOptions& options,
                        Probed& probed) {
  const Interval raw = probed.is_complete() ? time_of(probed) : exactly(probed.prediction.seconds);
  Forecast forecast{raw,
                    raw,
                    options.confidence,
                    probed.is_complete(),
                    basis_of(probed),
                    probed.incidents.contention.is_busy()};
  const Calibrated calibrated = calibrate(forecast, history.scores());
  if (calibrated.scores > 0) set_time(forecast.given = calibrated.time, probed);
  if (const double longest = history.longest_run(key);
      probed.is_complete() && longest > forecast.given.high) {
    forecast.given.high = longest;
    forecast.given.limit = std::max(forecast.given.limit, with_limit_margin(exactly(longest)).limit);
    set_time(forecast.given, probed);
    probed.caveats.push_back("a run of the same job took " + base::format_duration(longest) +
                             ", so the limit allows for that");
  }
  allow_for_memory(history.peak_memory(key), probed);
  probed.calibrating_scores = calibrated.scores;
  // The job's own progress will tell as much as a projection does.
  const bool knows_course =
      probed.is_complete() && !probed.may_end_sooner && (probed.has_skipped || probed.finished);
  history.add_probe(key, forecast, knows_course ? std::optional(course_in(probed)) : std::nullopt);
}

}  // namespace perfcast::forecast
