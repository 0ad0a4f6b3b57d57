#include "forecast/probe/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/stop_signals.h"
#include "collector/probe/probed_job.h"
#include "forecast/probe/stop_rule.h"
#include "forecast/probe/unseen.h"
#include "forecast/script/step_doubts.h"
#include "forecast/script/step_pilot.h"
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

constexpr double least_set_up_seconds = 2;

class Watcher {
 public:
  Watcher(const ProbeOptions& options, const TryTerms& terms)
      : options_(options),
        terms_(terms),
        pilot_(terms.pilot),
        longest_seconds_(options.seconds_in_all() - terms.spent_seconds),
        probed_(options.command, options.store,
                options.in_place ? ProbeMode::in_place
                : terms.pilot    ? ProbeMode::skipping
                                 : ProbeMode::guarded,
                options.progress),
        rule_(options.longest_seconds, options.closeness * options.closeness) {}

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
      seen_.estimate = estimate(seen_.likely.job, terms_.model, options_.confidence);
      enough = seen_.likely.job.is_over || has_seen_enough();
      if (options_.tell && !enough) options_.tell(terms_.spent_seconds + job.elapsed(), whereabouts());
      reading_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    }
    seen_.slowest = so_far(Discount::sure);
    seen_.memory = probed_.memory();
    seen_.files = probed_.files();
    seen_.steps = steps_.forecasts();
    seen_.incidents = probed_.incidents();
    seen_.noise = terms_.noise;
    seen_.noise.contention = seen_.incidents.contention;
    probed_.stop();
    seen_.probe_seconds = job.elapsed();
    seen_.output = probed_.output();
    return std::move(seen_);
  }

 private:
  SeenJob so_far(Discount discount) {
    return {{probed_.timeline(discount), options_.params, probed_.elapsed(discount),
             seen_.ending || seen_.is_out_of_time, options_.steps, probed_.printed(discount)},
            probed_.script(discount)};
  }

  std::string whereabouts() const {
    const std::optional<Projection>& projection = seen_.estimate.projected.projection;
    const std::vector<collector::ScriptStep>& steps = seen_.likely.script.steps;
    std::string place = projection ? describe(projection->follows) : "";
    if (steps.size() > 1)
      place =
          fmt::format("step {}, {}{}{}", steps.size(), steps.back().app, place.empty() ? "" : ", ", place);
    return place;
  }

  bool has_seen_enough() {
    const JobSoFar& job = seen_.likely.job;
    // The first try may have failed ahead of a step that is too long for that.
    runs_whole_ &= !seen_.estimate.time || seen_.estimate.time->low <= longest_seconds_;
    if (runs_whole_) return false;
    if (is_in_doubt()) return true;
    seen_.is_far_from_model = is_far_from_model();
    if (seen_.is_far_from_model) return true;
    if (!seen_.why_no_skip && (steer_steps() || steer_loops())) {
      rule_.keep_hoping(job.elapsed);
      return is_misled();
    }
    const bool is_script = !terms_.model && is_of_several_steps(seen_.likely.script);
    // The next step needs time too, and a pilot or a model has other ways to a narrower interval.
    const bool watches_longer = options_.precision && !is_script && !(terms_.model && options_.can_skip());
    if (watches_longer && seen_.estimate.time && !is_precise(*seen_.estimate.time, *options_.precision))
      return false;
    if (!rule_.is_over(seen_.estimate, job.elapsed, is_script)) return false;
    // A step that shows no progress may still end in time.
    return !is_script || (seen_.estimate.time && !end_step_early());
  }

  // Returns whether a loop is on its way.
  bool steer_loops() {
    if (!pilot_) return false;
    const JobSoFar& job = seen_.likely.job;
    const Steering steering = pilot_->look(job.timeline, job.elapsed, seconds_left());
    for (const Permit& permit : steering.granted) {
      note_first_skip();
      if (!seen_.why_no_skip) seen_.why_no_skip = probed_.let_skip(permit.order);
    }
    const std::optional<Projection>& projection = seen_.estimate.projected.projection;
    return steering.is_under_way || is_misled() ||
           (projection ? seen_.estimate.time && pilot_->can_skip(job.timeline, projection->follows)
                       : steering.is_at_work);
  }

  // Returns whether a step is yet to end as it was told.
  bool steer_steps() {
    const auto& [job, script] = seen_.likely;
    // Progress that a script itself prints would run too fast.
    const auto has_matches = [](const trace::Trace& process) {
      return is_output(process) && !process.ended && !process.series.empty();
    };
    if (terms_.shortens_steps && std::ranges::none_of(job.timeline.traces, has_matches)) {
      const auto make_ledger = [&] {
        return ledger_of(job.timeline, pilot_ ? pilot_->permits() : std::vector<Permit>(), script,
                         steps_.forecasts());
      };
      for (const StepOrder& order : steps_.look(script, job.timeline, job.elapsed, make_ledger)) give(order);
    }
    return !seen_.why_no_skip && steps_.is_waiting(script);
  }

  bool end_step_early() {
    const collector::ScriptStep* step = lone_step(seen_.likely.script);
    if (!terms_.shortens_steps || seen_.why_no_skip || !step || step->cannot_end_early) return false;
    std::optional<StepForecast> forecast = whole_forecast_of(*step, seen_);
    if (forecast) give(steps_.end_early(*step, std::move(*forecast)));
    return forecast && !seen_.why_no_skip;
  }

  void give(const StepOrder& order) {
    note_first_skip();
    if (!seen_.why_no_skip) seen_.why_no_skip = probed_.order_steps(order.kind, order.subject);
  }

  void note_first_skip() {
    if (!seen_.before_skipping)
      seen_.before_skipping = seen_.estimate.time.value_or(exactly(seen_.likely.job.elapsed));
  }

  double seconds_left() const { return longest_seconds_ - probed_.job().elapsed(); }

  // Set-up would use up the probe before the model's main loop came.
  bool is_far_from_model() const {
    const JobSoFar& job = seen_.likely.job;
    if (!terms_.model || !options_.can_skip() || !seen_.estimate.reading.is_waiting ||
        job.elapsed < least_set_up_seconds)
      return false;
    const std::string& main_loop = terms_.model->by_probe->point.main_loop;
    if (std::ranges::any_of(job.timeline.traces, [&](const trace::Trace& process) {
          return std::ranges::count(process.series, main_loop, &trace::Series::name) > 0;
        }))
      return false;
    const std::optional<Projection> own =
        project(job.timeline, job.elapsed, job.steps, options_.confidence).projection;
    return own && own->follows.source == trace::CountSource::code && !own->may_end_sooner &&
           own->end.low > longest_seconds_ / 2;
  }

  // Nothing that the script does from now on would count.
  bool is_in_doubt() const {
    return seen_.before_skipping &&
           std::ranges::any_of(
               suspect_steps(seen_.likely.script, seen_.likely.job.timeline, probed_.incidents()),
               [](const StepDoubt& doubt) { return std::isfinite(doubt.since); });
  }

  // A second try would do better, so this one need not go on.
  bool is_misled() const {
    if (terms_.is_last || !pilot_ || pilot_->permits().empty()) return false;
    const collector::Incidents incidents = probed_.incidents();
    const Aftermath job{seen_.likely.job.timeline, options_.command, incidents, seen_.likely.script,
                        seen_.likely.job.elapsed};
    return std::ranges::any_of(suspect_false_data(job, pilot_->permits()).suspicions,
                               [&](const Suspicion& one) {
                                 return one.is_from_jump || one.cause->can_be_waited_out(seconds_left());
                               });
  }

  const ProbeOptions& options_;
  const TryTerms& terms_;
  Pilot* pilot_;
  bool runs_whole_ = terms_.runs_whole;
  double longest_seconds_;
  collector::ProbedJob probed_;
  StopRule rule_;
  StepPilot steps_;
  Sighting seen_;
};

}  // namespace

Sighting watch(const ProbeOptions& options, const TryTerms& terms) { return Watcher(options, terms).watch(); }

}  // namespace perfcast::forecast
