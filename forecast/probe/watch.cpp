#include "forecast/probe/watch.h"

#include <algorithm>
#include <ctime>

#include "base/stop_signals.h"
#include "collector/probe/probed_job.h"
#include "forecast/probe/stop_rule.h"
#include "forecast/skip/false_data.h"

namespace perfcast::forecast {
namespace {

using collector::Discount;
using collector::ProbeMode;

constexpr double shortest_pause_seconds = 0.02;
// The job may fill every core, so time spent reading traces slows the pace that they measure.
constexpr double pause_per_reading = 30;
// So does each look, however little there is to read.
constexpr double pause_per_age = 0.04;
constexpr double longest_idle_pause_seconds = 0.25;

class Watcher {
 public:
  Watcher(const models::Model* model, const ProbeOptions& options, Pilot* pilot, double spent_seconds)
      : model_(model),
        options_(options),
        pilot_(pilot),
        longest_seconds_(options.longest_seconds.value_or(usual_longest_probe_seconds) - spent_seconds),
        is_last_try_(spent_seconds > 0),
        probed_(options.command, options.store,
                options.in_place ? ProbeMode::in_place
                : pilot          ? ProbeMode::skipping
                                 : ProbeMode::guarded,
                options.progress),
        rule_(options.longest_seconds) {}

  Sighting watch() && {
    const collector::ChildJob& job = probed_.job();
    double reading_seconds = 0;
    for (bool enough = false; !enough;) {
      seen_.ending =
          probed_.wait(std::max({shortest_pause_seconds, pause_per_reading * reading_seconds,
                                 std::min(pause_per_age * job.elapsed(), longest_idle_pause_seconds)}));
      const std::clock_t before = std::clock();
      if (job.interruption()) throw base::Interrupted{job.interruption()};
      seen_.is_out_of_time = job.elapsed() >= longest_seconds_;
      seen_.likely = so_far(Discount::likely);
      seen_.estimate = estimate(seen_.likely, model_, options_.confidence);
      enough = seen_.likely.is_over || has_seen_enough();
      reading_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    }
    seen_.slowest = so_far(Discount::sure);
    seen_.incidents = probed_.incidents();
    probed_.stop();
    seen_.probe_seconds = job.elapsed();
    seen_.output = probed_.output();
    return std::move(seen_);
  }

 private:
  JobSoFar so_far(Discount discount) {
    return {probed_.timeline(discount), options_.params, probed_.elapsed(discount),
            seen_.ending || seen_.is_out_of_time, options_.steps};
  }

  bool has_seen_enough() {
    const JobSoFar& job = seen_.likely;
    if (pilot_ && !seen_.why_no_skip) {
      const double seconds_left = longest_seconds_ - probed_.job().elapsed();
      const Steering steering = pilot_->look(job.timeline, job.elapsed, seconds_left);
      for (const Permit& permit : steering.granted) {
        if (!seen_.before_skipping)
          seen_.before_skipping = seen_.estimate.time.value_or(exactly(job.elapsed));
        if (!seen_.why_no_skip) seen_.why_no_skip = probed_.let_skip(permit.order);
      }
      if (is_misled(seconds_left)) return true;
      const std::optional<Projection>& projection = seen_.estimate.projected.projection;
      if (steering.is_under_way ||
          (projection ? seen_.estimate.time && pilot_->can_skip(job.timeline, projection->follows)
                      : steering.is_at_work)) {
        rule_.keep_hoping(job.elapsed);
        return false;
      }
    }
    return rule_.is_over(seen_.estimate, job.elapsed);
  }

  // A second try would do better, so this one need not go on.
  bool is_misled(double seconds_left) const {
    if (is_last_try_ || pilot_->permits().empty()) return false;
    const Aftermath job{seen_.likely.timeline, options_.command, probed_.incidents(), seen_.likely.elapsed};
    return std::ranges::any_of(
        suspect_false_data(job, pilot_->permits()).suspicions,
        [&](const Suspicion& one) { return one.is_from_jump || one.cause->can_be_waited_out(seconds_left); });
  }

  const models::Model* model_;
  const ProbeOptions& options_;
  Pilot* pilot_;
  double longest_seconds_;
  bool is_last_try_;
  collector::ProbedJob probed_;
  StopRule rule_;
  Sighting seen_;
};

}  // namespace

Sighting watch(const models::Model* model, const ProbeOptions& options, Pilot* pilot, double spent_seconds) {
  return Watcher(model, options, pilot, spent_seconds).watch();
}

}  // namespace perfcast::forecast
