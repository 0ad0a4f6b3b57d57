#include "forecast/probe/stop_rule.h"

#include <algorithm>
#include <cmath>

#include "forecast/progress/watch_terms.h"

namespace perfcast::forecast {
namespace {

// A value that only some training runs had may still be on its way when the others have come.
constexpr double straggler_seconds = 0.1;

constexpr double shortest_probe_seconds = 2;

// A loop that is soon over may be set-up, so the probe waits to see what follows. It waits longer for a
// loop that looks like one over data.
constexpr double brief_loop_seconds = 6;
constexpr double brief_fine_loop_seconds = 15;

// Of the probe's time that is left, a script's step is watched for this share at most.
constexpr double step_share = 1.0 / 6;

// How long it goes on without a sign of something to follow, and with signs that there is nothing.
constexpr double wait_for_a_sign_seconds = 10;
constexpr double wait_against_signs_seconds = 2;

}  // namespace

bool StopRule::has_seen_enough(const Projection& projection, double now, bool is_script) const {
  const ProjectionBasis& basis = projection.basis;
  const Interval& end = projection.end;
  const double longest = longest_seconds_.value_or(usual_longest_probe_seconds);
  // A hasty probe waits for the end of only a brief pass.
  const double waited = longest * std::pow(std::min(patience_, 1.0), 2);
  if ((basis.fills_memory && end.median < longest) || basis.telling_probe_seconds.value_or(waited) < waited)
    return false;
  const double brief = basis.is_fine ? brief_fine_loop_seconds : brief_loop_seconds;
  if (end.median - now < brief) return false;
  auto [share, watch] = watch_terms(projection);
  if (is_script)
    watch = std::min(watch, std::max(step_share * (longest - basis.began), sure_watch.longest_seconds));
  return has_steady_pace(basis) &&
         now >= std::max(std::max(patience_, 1.0) * shortest_probe_seconds,
                         std::min(patience_ * share * end.median, basis.began + patience_ * watch));
}

bool StopRule::is_over(const Estimate& estimate, double now, bool is_script) {
  if (now >= longest_seconds_.value_or(usual_longest_probe_seconds)) return true;
  const auto& [time, weight, projected, reading, precedent] = estimate;
  // A model knows how far into the job to look.
  const auto& modelled = reading.prediction;
  if (modelled && (modelled->no_limit || time)) {
    if (!first_modelled_) first_modelled_ = now;
    return !reading.may_see_more || now - *first_modelled_ >= straggler_seconds;
  }
  const bool is_hopeful =
      reading.is_waiting || projected.projection || projected.prospect == Prospect::likely;
  if (is_hopeful) hopeful_until_ = now;
  if (is_hopeful || projected.prospect != Prospect::unlikely) undecided_until_ = now;
  if (is_hopeful)
    return !reading.is_waiting && projected.projection &&
           has_seen_enough(*projected.projection, now, is_script);
  // The model will never read this job.
  if (!reading.missing.empty()) return now - hopeful_until_ >= wait_against_signs_seconds;
  return !longest_seconds_ && (now - hopeful_until_ >= wait_for_a_sign_seconds ||
                               now - undecided_until_ >= wait_against_signs_seconds);
}

}  // namespace perfcast::forecast
