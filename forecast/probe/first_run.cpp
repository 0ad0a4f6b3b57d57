#include "forecast/probe/first_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/duration.h"
#include "forecast/probe/patience.h"
#include "forecast/probe/watch.h"

namespace perfcast::forecast {
namespace {

// How much one execution differs from the next: a standard deviation of the logarithm of their ratio.
constexpr double rerun_spread = 0.07;

models::Prediction around_measured(double seconds, double confidence) {
  const models::Range range = models::range_of({{seconds, rerun_spread}}, confidence);
  return {.seconds = seconds, .low = range.low, .high = range.high, .limit = range.limit};
}

models::Prediction prediction_of(const Projection& projection, double scale) {
  return {.seconds = scale * projection.seconds,
          .low = scale * projection.low,
          .high = scale * projection.high,
          .limit = scale * projection.limit,
          .extrapolating = true};
}

base::Error refusal(const Projected& projected, double seconds) {
  using base::format_duration;
  if (const auto& vague = projected.projection) {
    return base::Error(
        fmt::format("cannot project the job's end: {} nears its exit so unevenly that it may take {} or {}",
                    describe(vague->follows), format_duration(vague->low), format_duration(vague->high)),
        "watch the real run with perfcast run --eta, or record some runs and train a model");
  }
  return base::Error(
      fmt::format("cannot project the job's end: in {}, {}", format_duration(seconds), projected.reason),
      projected.prospect == Prospect::unlikely
          ? projected.fix
          : projected.fix + "; if it is slow to start, raise --max-probe");
}

}  // namespace

FirstRun probe_first_run(const ProbeOptions& options, const ProjectionOptions& projecting, bool insists) {
  Patience patience(options.longest_seconds, insists);
  Projected projected;
  const Watched watched = watch_job(options, [&](const collector::Timeline& timeline, const Moment& now) {
    projected = project(timeline, now.elapsed, projecting);
    return patience.is_over(projected, now.elapsed);
  });
  if (watched.finished) {
    return {watched.answer(around_measured(watched.likely.seconds, options.confidence),
                           around_measured(watched.slowest.seconds, options.confidence))};
  }
  const std::optional<Projection>& projection = projected.projection;
  if (!projection || !is_an_answer(*projection)) throw refusal(projected, watched.likely.seconds);
  const Projected slowest = project(watched.slowest.timeline, watched.slowest.seconds, projecting);
  // Failing that, the guard is taken to have slowed the rest of the job as it did the part that was seen.
  return {watched.answer(prediction_of(*projection, 1),
                         slowest.projection
                             ? prediction_of(*slowest.projection, 1)
                             : prediction_of(*projection, watched.slowest.seconds / watched.likely.seconds)),
          projection};
}

}  // namespace perfcast::forecast
