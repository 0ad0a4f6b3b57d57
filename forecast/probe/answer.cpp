#include "forecast/probe/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/duration.h"
#include "collector/printed/suggestion.h"
#include "forecast/parameters/no_limit.h"
#include "forecast/probe/model_fit.h"
#include "forecast/probe/probed_memory.h"
#include "forecast/script/step_pilot.h"
#include "instrument/trace/gpu_features.h"

namespace perfcast::forecast {
namespace {

std::string next_step(const Sighting& seen, const ProbeOptions& options) {
  const std::string pattern = options.progress || !seen.likely.job.printed.hint.empty()
                                  ? ""
                                  : collector::suggest_pattern(seen.output);
  return pattern.empty()
             ? seen.estimate.projected.fix
             : fmt::format(
                   "follow its output with --progress '{}' --total N, where N is the last of those numbers",
                   pattern);
}

JobFailed refusal(const Sighting& seen, const ProbeOptions& options) {
  const Projected& projected = seen.estimate.projected;
  const std::string lines = collector::last_lines(seen.output);
  const bool may_be_slow = projected.prospect != Prospect::unlikely && !projected.projection;
  return {fmt::format("cannot project the job's end: in {}, {}",
                      base::format_duration(seen.likely.job.elapsed), projected.reason),
          next_step(seen, options) + (may_be_slow ? "; if it is slow to start, raise --max-probe" : ""),
          lines.empty() ? "" : "the job's last lines:\n" + lines};
}

// Returns whether the model can read the job. Where it never will, the job's own progress may answer.
bool heed_model(const models::Model& model, const Sighting& seen, const ProbeOptions& options,
                const base::Warn& warn) {
  const collector::Timeline& timeline = seen.likely.job.timeline;
  const ModelReading& reading = seen.estimate.reading;
  const bool lacks_code =
      !model.by_probe->sources.empty() && std::ranges::none_of(timeline.traces, trace::is_instrumented);
  if (reading.prediction || (seen.ending && !lacks_code)) {
    warn_of_changes(model, timeline, reading, warn);
    return true;
  }
  const auto spent = seen.is_out_of_time ? std::optional(options.seconds_in_all()) : std::nullopt;
  if (seen.likely.job.is_over || !seen.estimate.projected.projection || !seen.estimate.time)
    throw unreadable(model, timeline, reading, spent);
  warn(fmt::format("{}, so it does without the model", unreadable(model, timeline, reading, spent).what()));
  return false;
}

// A lower bound has only the phases that it covers, and those at their least.
void fit_phases(Probed& probed) {
  const double seconds = probed.prediction.seconds;
  double before = 0;
  std::erase_if(probed.phases, [&](const JobPhase& phase) {
    return std::exchange(before, before + phase.seconds) >= seconds && !probed.is_complete();
  });
  double sum = 0;
  for (const JobPhase& phase : probed.phases) sum += phase.seconds;
  for (JobPhase& phase : probed.phases) {
    phase.seconds *= std::min(seconds / sum, 1.0);
    if (!probed.is_complete()) phase.iterations = 0;
  }
}

// The run may meet the same load or none, so only the lower end moves.
void allow_for_load(const collector::Contention& contention, WholeJob& whole) {
  if (!contention.is_busy()) return;
  whole.time.low *= contention.idle_ratio();
  whole.reservations.caveats.push_back(
      fmt::format("the machine was busy: other work took {:.0f}% of the job's time on its cores; probe it "
                  "again when they are idle",
                  100 * contention.lost_share));
}

// For a job that was stopped, and of which nothing tells the end.
WholeJob as_lower_bound(const Sighting& seen, const ProbeOptions& options) {
  const JobSoFar& job = seen.likely.job;
  const Projected& projected = seen.estimate.projected;
  const collector::ScriptStep* step = lone_step(seen.likely.script);
  const bool is_script = is_of_several_steps(seen.likely.script);
  if (!is_script && !options.accepts_any_bound &&
      (options.progress || options.steps.total ||
       std::ranges::none_of(job.timeline.traces, trace::is_instrumented)))
    throw refusal(seen, options);
  WholeJob whole{.time = {job.elapsed}, .reservations = {seen.incidents.doubts}};
  whole.reservations.doubts.push_back(
      is_script && step ? fmt::format("its step {} could not be measured: {}", step->app, projected.reason)
                        : projected.reason);
  return whole;
}

}  // namespace

Probed answer_of(const Sighting& seen, WholeJob whole) {
  allow_for_load(seen.incidents.contention, whole);
  if (has_skipped(seen) &&
      std::ranges::any_of(seen.likely.job.timeline.traces, [](const trace::Trace& process) {
        return std::ranges::count(process.notes, trace::gpu_stall_note) > 0;
      }))
    whole.reservations.doubts.emplace_back(trace::gpu_stall_note);
  Probed probed{.prediction = {.extrapolating = true},
                .projection = std::move(whole.projection),
                .phases = std::move(whole.phases),
                .caveats = std::move(whole.reservations.caveats),
                .may_end_sooner = whole.may_end_sooner,
                .has_skipped = has_skipped(seen),
                .probe_seconds = seen.probe_seconds,
                .rerun_deviation = whole.rerun_deviation,
                .incidents = seen.incidents,
                .files = seen.files,
                .output = seen.output};
  for (const trace::Trace& process : seen.likely.job.timeline.traces)
    probed.ranks = std::max(probed.ranks, process.ranks);
  probed.incidents.doubts = std::move(whole.reservations.doubts);
  models::Prediction& prediction = probed.prediction;
  prediction.low = whole.time.low;
  prediction.seconds = probed.is_complete() ? whole.time.median : prediction.low;
  prediction.high = probed.is_complete() ? std::max(whole.time.high, whole.slowest.high) : INFINITY;
  prediction.limit = probed.is_complete() ? std::max(whole.time.limit, whole.slowest.limit) : INFINITY;
  fit_phases(probed);
  return probed;
}

Probed answer_by_watching(const models::Model* model, const Sighting& seen, const ProbeOptions& options,
                          const base::Warn& warn) {
  if (seen.ending && seen.ending->is_out_of_memory) {
    Probed killed =
        answer_of(seen, {.time = exactly(seen.likely.job.elapsed), .reservations = {seen.incidents.doubts}});
    add_memory(seen, {}, killed);
    killed.advice = "probe it with more memory";
    return killed;
  }
  if (seen.ending && !seen.is_finished())
    throw JobFailed(fmt::format("the job {} during the probe", describe(*seen.ending)),
                    seen.incidents.suspicion(), seen.output);
  const auto& [time, model_weight, projected, reading, precedent] = seen.estimate;
  const bool is_finished = seen.is_finished();
  bool is_modelled =
      model && ((is_finished && !seen.incidents.doubts.empty()) || heed_model(*model, seen, options, warn));
  const double elapsed = seen.likely.job.elapsed;
  WholeJob whole{.reservations = {seen.incidents.doubts}};
  std::string advice;
  if (is_finished) {
    // The model's runs may have differed by more.
    whole = as_finished(
        seen, options,
        model ? std::hypot(std::numbers::sqrt2 * model->by_probe->noise, model->by_probe->regression.error())
              : 0);
  } else if (const auto& modelled = reading.prediction; modelled && modelled->no_limit) {
    whole.reservations.doubts.push_back(describe_no_limit(*modelled, options.params));
    // With a word that the model does not know, only the probe's own time is sure.
    whole.time.low = modelled->no_limit->cause == models::NoLimit::Cause::never_seen
                         ? elapsed
                         : std::max(modelled->low, elapsed);
  } else if (time) {
    whole.time = *time;
    // Failing a second estimate, the guard is taken to have slowed the rest of the job as it did this part.
    whole.slowest =
        estimate(seen.slowest.job, model, options.confidence).time.value_or(time->each([&](double seconds) {
          return seconds * seen.slowest.job.elapsed / elapsed;
        }));
    is_modelled &= model_weight > 0;
    if (!is_modelled) whole = as_projected(seen, options, whole.time, whole.slowest);
  } else if (model) {
    throw refusal(seen, options);
  } else {
    whole = as_lower_bound(seen, options);
    advice = (seen.is_out_of_time ? "raise --max-probe, or " : "") + next_step(seen, options);
  }
  if (advice.empty() && seen.is_out_of_time && !is_finished && !whole.reservations.doubts.empty())
    advice = "raise --max-probe";
  Probed probed = answer_of(seen, std::move(whole));
  add_memory(seen, {}, probed);
  if (model && !is_finished) add_modelled_memory(*model->by_probe, seen, probed);
  probed.finished = is_finished;
  probed.is_modelled = is_modelled;
  probed.advice = std::move(advice);
  probed.prediction.extrapolating =
      !is_finished && (!reading.prediction || reading.prediction->extrapolating);
  if (reading.prediction && !is_finished) {
    probed.prediction.outside = reading.prediction->outside;
    probed.prediction.no_limit = reading.prediction->no_limit;
  }
  return probed;
}

Interval time_of(const Probed& probed) {
  const models::Prediction& prediction = probed.prediction;
  return {prediction.low, prediction.seconds, prediction.high, prediction.limit};
}

void set_time(const Interval& time, Probed& probed) {
  models::Prediction& prediction = probed.prediction;
  if (!probed.phases.empty()) {
    JobPhase& longest = *std::ranges::max_element(probed.phases, {}, &JobPhase::seconds);
    const double seconds =
        std::max(longest.seconds + time.median - prediction.seconds, longest.seconds / 100);
    // Either its count or its pace was off, and nothing says which.
    if (std::abs(seconds - longest.seconds) > longest.seconds / 10) longest.iterations = 0;
    longest.seconds = seconds;
  }
  std::tie(prediction.low, prediction.seconds, prediction.high, prediction.limit) =
      std::tuple(time.low, time.median, time.high, time.limit);
  fit_phases(probed);
}

}  // namespace perfcast::forecast
