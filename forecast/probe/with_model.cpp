#include "forecast/probe/with_model.h"

#include <algorithm>

#include "base/duration.h"
#include "forecast/probe/answer.h"
#include "forecast/progress/watch_terms.h"

namespace perfcast::forecast {
namespace {

constexpr double vague_ratio = 2;
// Skipping takes about this long again.
constexpr double skipping_seconds = 5;

bool is_vague(const models::Prediction& prediction) { return prediction.high > vague_ratio * prediction.low; }

}  // namespace

bool wants_whole_job(const Probed& modelled, const Estimate& estimate, const ProbeOptions& options) {
  const std::optional<models::Prediction>& own = estimate.reading.prediction;
  if (!own || modelled.finished || 3 * modelled.probe_seconds + skipping_seconds > options.seconds_in_all())
    return false;
  if (own->no_limit) return own->no_limit->cause == models::NoLimit::Cause::too_far;
  const std::optional<Projection>& projection = estimate.projected.projection;
  // Beyond its runs, a model cannot know how convergence slows.
  const bool guesses_far = own->extrapolating && projection && projection->exit != Approach::counted;
  return is_vague(*own) || guesses_far || sure_watch.share * own->seconds > skipping_seconds ||
         (options.precision && !is_precise(time_of(modelled), *options.precision));
}

Probed join_with_model(Probed skipped, Probed modelled, double confidence) {
  const models::Prediction& said = modelled.prediction;
  skipped.prediction.outside = said.outside;
  modelled.probe_seconds = skipped.probe_seconds;
  if (!skipped.is_complete()) {
    const double bound = skipped.prediction.seconds;
    if (!modelled.is_complete() || said.seconds < bound) return skipped;
    modelled.prediction.low = std::max(said.low, bound);
    if (skipped.memory && modelled.memory && skipped.memory->bytes > modelled.memory->bytes)
      modelled.memory = {skipped.memory->bytes,
                         std::max(modelled.memory->limit, memory_limit(skipped.memory->bytes)),
                         modelled.memory->gpu_bytes};
    return modelled;
  }
  if (!modelled.is_complete() || skipped.finished) return skipped;
  // The runs may have shown memory that grows with the job's state.
  if (skipped.memory && modelled.memory && modelled.memory->bytes > skipped.memory->limit)
    skipped.memory = modelled.memory;
  Interval time = time_of(skipped);
  if (skipped.projection && (skipped.may_end_sooner || skipped.projection->exit != Approach::counted)) {
    const Projection whole{.end = time, .may_end_sooner = skipped.may_end_sooner};
    const Estimate both =
        combine({whole}, said, std::min(time.low, said.low) / 100,
                said.extrapolating ? Overlap::whole_job : Overlap::seen_by_model, confidence);
    time = both.time.value_or(time);
    skipped.is_modelled = both.model_weight > 0.5;
    if (skipped.is_modelled) {
      skipped.prediction.extrapolating = said.extrapolating;
      skipped.may_end_sooner = false;
    }
  } else if (said.low > time.high) {
    // The runs may have shown a cost that grows with the job's state, which no jump does.
    skipped.caveats.push_back("its model expects " + base::format_duration(said.seconds) +
                              ", so the limit allows for that");
    time.high = said.seconds;
    time.limit = std::max(time.limit, said.high);
  }
  set_time(time, skipped);
  return skipped;
}

}  // namespace perfcast::forecast
