#include "forecast/probe/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numbers>

#include "base/duration.h"
#include "base/stop_signals.h"
#include "collector/command/naming.h"
#include "collector/probe/probed_job.h"
#include "forecast/parameters/no_limit.h"
#include "forecast/probe/model_fit.h"
#include "forecast/probe/stop_rule.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

using collector::Discount;

constexpr double shortest_pause_seconds = 0.02;
// The job may fill every core, so time spent reading traces slows the pace that they measure.
constexpr double pause_per_reading = 30;
// So does each look, however little there is to read.
constexpr double pause_per_age = 0.04;
constexpr double longest_idle_pause_seconds = 0.25;

struct Sighting {
  JobSoFar likely;   // as at the last look
  JobSoFar slowest;  // with only that part of the guard's time taken off which the job has surely lost
  Estimate estimate;
  bool is_out_of_time = false;
  Probed probed;  // without its prediction
};

Sighting watch(const models::Model* model, const ProbeOptions& options) {
  collector::ProbedJob probed(options.command, options.store, options.in_place, options.progress);
  const collector::ChildJob& job = probed.job();
  std::optional<collector::Ending> ending;
  Sighting seen;
  const auto so_far = [&](Discount discount) {
    return JobSoFar{probed.timeline(discount), options.params, probed.elapsed(discount),
                    ending || seen.is_out_of_time, options.steps};
  };
  StopRule rule(options.longest_seconds);
  double reading_seconds = 0;
  for (bool enough = false; !enough;) {
    ending = probed.wait(std::max({shortest_pause_seconds, pause_per_reading * reading_seconds,
                                   std::min(pause_per_age * job.elapsed(), longest_idle_pause_seconds)}));
    const std::clock_t before = std::clock();
    if (job.interruption()) throw base::Interrupted{job.interruption()};
    seen.is_out_of_time = job.elapsed() >= options.longest_seconds.value_or(usual_longest_probe_seconds);
    seen.likely = so_far(Discount::likely);
    seen.estimate = estimate(seen.likely, model, options.confidence);
    enough = seen.likely.is_over || rule.is_over(seen.estimate, seen.likely.elapsed);
    reading_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  }
  seen.slowest = so_far(Discount::sure);
  const collector::Incidents incidents = probed.incidents();
  probed.stop();
  seen.probed = {.probe_seconds = job.elapsed(),
                 .finished = ending.has_value(),
                 .incidents = incidents,
                 .output = probed.output()};
  if (ending && ending->status != base::Status::ok) {
    throw JobFailed(ending->signal
                        ? fmt::format("the job was killed by signal {} during the probe", ending->signal)
                        : fmt::format("the job exited with status {} during the probe", ending->exit_status),
                    incidents.suspicion(), seen.probed.output);
  }
  return seen;
}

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
  if (reading.prediction || (seen.probed.finished && !lacks_code)) {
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

}  // namespace

Probed probe(const models::Model* model, const ProbeOptions& options, const base::Warn& warn) {
  if (model) check_what_is_given(*model, options);
  if (!model && !options.params.empty())
    throw base::BadInput("a probe without a model takes no --param", "give either that or a command");
  const Sighting seen = watch(model, options);
  const auto& [time, model_weight, projected, reading] = seen.estimate;
  Probed probed = seen.probed;
  probed.is_modelled =
      model && ((probed.finished && !probed.is_complete()) || heed_model(*model, seen, options, warn));
  const double elapsed = seen.likely.elapsed;
  Interval likely;
  Interval slowest;
  if (probed.finished) {
    likely = around_measured(elapsed, model, options.confidence);
    slowest = around_measured(seen.slowest.elapsed, model, options.confidence);
  } else if (const auto& modelled = reading.prediction; modelled && modelled->no_limit) {
    probed.incidents.doubts.push_back(describe_no_limit(*modelled, options.params));
    // With a word that the model does not know, only the probe's own time is sure.
    likely.low = modelled->no_limit->cause == models::NoLimit::Cause::never_seen
                     ? elapsed
                     : std::max(modelled->low, elapsed);
  } else if (time) {
    likely = *time;
    // Failing a second estimate, the guard is taken to have slowed the rest of the job as it did this part.
    slowest =
        estimate(seen.slowest, model, options.confidence).time.value_or(likely.each([&](double seconds) {
          return seconds * seen.slowest.elapsed / elapsed;
        }));
    probed.is_modelled &= model_weight > 0;
    if (!probed.is_modelled) probed.projection = projected.projection;
  } else {
    throw refusal(projected, elapsed);
  }
  models::Prediction& prediction = probed.prediction;
  if (!probed.finished) prediction = reading.prediction.value_or(models::Prediction{.extrapolating = true});
  prediction.low = probed.finished && !probed.is_complete() ? elapsed : likely.low;
  prediction.seconds = probed.is_complete() ? likely.median : prediction.low;
  prediction.high = probed.is_complete() ? std::max(likely.high, slowest.high) : INFINITY;
  prediction.limit = probed.is_complete() ? std::max(likely.limit, slowest.limit) : INFINITY;
  return probed;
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
