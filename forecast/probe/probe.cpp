#include "forecast/probe/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/duration.h"
#include "collector/command/naming.h"
#include "forecast/parameters/no_limit.h"
#include "forecast/probe/model_fit.h"
#include "forecast/probe/whole_job.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

// The next execution differs from this one by the machine's noise, or by more if the model's runs did.
Interval around_measured(double seconds, const models::Model* model, double confidence) {
  const double noise =
      model ? std::hypot(std::numbers::sqrt2 * model->by_probe->noise, model->by_probe->regression.error())
            : 0;
  Interval time = interval_of({{seconds, std::max(rerun_deviation, noise)}}, confidence);
  time.median = seconds;
  return time;
}

base::Error refusal(const Projected& projected, double seconds) {
  return base::Error(fmt::format("cannot project the job's end: in {}, {}", base::format_duration(seconds),
                                 projected.reason),
                     projected.prospect == Prospect::unlikely || projected.projection
                         ? projected.fix
                         : projected.fix + "; if it is slow to start, raise --max-probe");
}

// Returns whether the model can read the job. Where it never will, the job's own progress may answer.
bool heed_model(const models::Model& model, const Sighting& seen, const ProbeOptions& options,
                const base::Warn& warn) {
  const collector::Timeline& timeline = seen.likely.timeline;
  const ModelReading& reading = seen.estimate.reading;
  const bool lacks_code =
      !model.by_probe->sources.empty() && std::ranges::none_of(timeline.traces, trace::is_instrumented);
  if (reading.prediction || (seen.ending && !lacks_code)) {
    warn_of_changes(model, timeline, reading, warn);
    return true;
  }
  const auto spent = seen.is_out_of_time
                         ? std::optional(options.longest_seconds.value_or(usual_longest_probe_seconds))
                         : std::nullopt;
  if (seen.likely.is_over || !seen.estimate.projected.projection || !seen.estimate.time)
    throw unreadable(model, timeline, reading, spent);
  warn(fmt::format("{}, so it does without the model", unreadable(model, timeline, reading, spent).what()));
  return false;
}

void set_answer(WholeJob whole, Probed& probed) {
  probed.incidents.doubts = std::move(whole.doubts);
  probed.phases = std::move(whole.phases);
  probed.caveats = std::move(whole.caveats);
  probed.projection = std::move(whole.projection);
  probed.may_end_sooner = whole.may_end_sooner;
  models::Prediction& prediction = probed.prediction;
  prediction.low = whole.time.low;
  prediction.seconds = probed.is_complete() ? whole.time.median : prediction.low;
  prediction.high = probed.is_complete() ? std::max(whole.time.high, whole.slowest.high) : INFINITY;
  prediction.limit = probed.is_complete() ? std::max(whole.time.limit, whole.slowest.limit) : INFINITY;
  // A lower bound has only the phases that it covers, and those at their least.
  double before = 0;
  std::erase_if(probed.phases, [&](const JobPhase& phase) {
    return std::exchange(before, before + phase.seconds) >= prediction.seconds && !probed.is_complete();
  });
  double sum = 0;
  for (const JobPhase& phase : probed.phases) sum += phase.seconds;
  for (JobPhase& phase : probed.phases) {
    phase.seconds *= std::min(prediction.seconds / sum, 1.0);
    if (!probed.is_complete()) phase.iterations = 0;
  }
}

Probed unanswered(const Sighting& seen) {
  return {.prediction = {.extrapolating = true},
          .probe_seconds = seen.probe_seconds,
          .incidents = seen.incidents,
          .output = seen.output};
}

Probed answer_by_watching(const models::Model* model, const Sighting& seen, const ProbeOptions& options,
                          const base::Warn& warn) {
  if (const auto& ending = seen.ending; ending && !seen.is_finished()) {
    throw JobFailed(ending->signal
                        ? fmt::format("the job was killed by signal {} during the probe", ending->signal)
                        : fmt::format("the job exited with status {} during the probe", ending->exit_status),
                    seen.incidents.suspicion(), seen.output);
  }
  const auto& [time, model_weight, projected, reading] = seen.estimate;
  Probed probed = unanswered(seen);
  probed.finished = seen.is_finished();
  probed.is_modelled =
      model && ((probed.finished && !probed.is_complete()) || heed_model(*model, seen, options, warn));
  const double elapsed = seen.likely.elapsed;
  WholeJob whole{.doubts = seen.incidents.doubts};
  probed.prediction = probed.finished ? models::Prediction{} : reading.prediction.value_or(probed.prediction);
  if (probed.finished) {
    whole = without_skipping(seen, options, around_measured(elapsed, model, options.confidence),
                             around_measured(seen.slowest.elapsed, model, options.confidence));
    if (!probed.is_complete()) whole.time.low = elapsed;
  } else if (const auto& modelled = reading.prediction; modelled && modelled->no_limit) {
    whole.doubts.push_back(describe_no_limit(*modelled, options.params));
    // With a word that the model does not know, only the probe's own time is sure.
    whole.time.low = modelled->no_limit->cause == models::NoLimit::Cause::never_seen
                         ? elapsed
                         : std::max(modelled->low, elapsed);
  } else if (time) {
    whole.time = *time;
    // Failing a second estimate, the guard is taken to have slowed the rest of the job as it did this part.
    whole.slowest =
        estimate(seen.slowest, model, options.confidence).time.value_or(time->each([&](double seconds) {
          return seconds * seen.slowest.elapsed / elapsed;
        }));
    probed.is_modelled &= model_weight > 0;
    if (!probed.is_modelled) whole = without_skipping(seen, options, whole.time, whole.slowest);
  } else if (!model && !options.progress && !options.steps.total &&
             std::ranges::any_of(seen.likely.timeline.traces, trace::is_instrumented)) {
    whole.time.low = elapsed;
    whole.doubts.push_back(projected.reason);
    whole.doubts.push_back(refusal(projected, elapsed).fix());
  } else {
    throw refusal(projected, elapsed);
  }
  set_answer(std::move(whole), probed);
  return probed;
}

struct Attempt {
  Probed probed;
  std::optional<SkipBans> better;
};

Attempt try_skipping(const ProbeOptions& options, const SkipBans& bans, double spent_seconds,
                     const base::Warn& warn) {
  Pilot pilot(bans, options.confidence);
  const Sighting seen = watch(nullptr, options, &pilot, spent_seconds);
  if (!has_skipped(seen)) return {answer_by_watching(nullptr, seen, options, warn)};
  Attempt attempt{unanswered(seen)};
  attempt.probed.has_skipped = true;
  set_answer(after_skipping(seen, pilot, options), attempt.probed);
  if (!attempt.probed.is_complete()) attempt.better = second_try(seen, pilot, options);
  return attempt;
}

}  // namespace

Probed probe(const models::Model* model, const ProbeOptions& options, const base::Warn& warn) {
  if (model) check_what_is_given(*model, options);
  if (!model && !options.params.empty())
    throw base::BadInput("a probe without a model takes no --param", "give either that or a command");
  // A model knows what follows, and the user who says how to follow the job knows best.
  if (model || !options.may_skip || options.in_place || options.progress || options.steps.total)
    return answer_by_watching(model, watch(model, options, nullptr, 0), options, warn);
  const auto [first, bans] = try_skipping(options, {}, 0, warn);
  if (!bans) return first;
  Probed second = try_skipping(options, *bans, first.probe_seconds, warn).probed;
  second.probe_seconds += first.probe_seconds;
  return second;
}

std::optional<models::Model> model_for_probe(const std::optional<std::string>& name,
                                             const std::string& machine, const ProbeOptions& options,
                                             const base::Warn& warn) {
  const std::string app = name.value_or(collector::default_app(options.command));
  if (!name && (options.steps.total || !has_model(options.store, app))) return std::nullopt;
  if (std::error_code absent;
      !name && !std::filesystem::exists(shelf_path(options.store, app, machine), absent)) {
    warn(fmt::format("{} has no model for {}, so the probe does without one", app, machine));
    return std::nullopt;
  }
  models::Model model = find_model(app, options.store, machine);
  if (!name &&
      (!model.by_probe || (options.progress && model.by_probe->point.main_loop != trace::output_loop)))
    return std::nullopt;
  if (model.machine != machine)
    warn(fmt::format("the model was trained on {}, and this is {}", model.machine, machine));
  return model;
}

}  // namespace perfcast::forecast
