#include "forecast/probe/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/normal.h"
#include "base/stop_signals.h"
#include "collector/command/naming.h"
#include "collector/job/job_key.h"
#include "forecast/probe/answer.h"
#include "forecast/probe/keeping_score.h"
#include "forecast/probe/model_fit.h"
#include "forecast/probe/probed_memory.h"
#include "forecast/probe/second_try.h"
#include "forecast/probe/with_model.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

// Each probe for --precision samples this many times as closely as the last, which takes about its square as
// long.
constexpr double closeness_ratio = 2;

// For a later try, which must not cost the answer of an earlier one.
std::optional<Probed> unless_failed(const std::function<Probed()>& attempt) {
  try {
    return attempt();
  } catch (const base::Interrupted&) {
    throw;
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

// A probe may take several tries, which share its time.
class Prober {
 public:
  Prober(const ProbeOptions& options, const KnownNoise& noise, const base::Warn& warn)
      : options_(options), noise_(noise), warn_(warn) {}

  Probed with_model(const models::Model& model) {
    const Sighting seen = look({.model = &model});
    if (seen.is_far_from_model) return alone();
    Probed modelled = answer_by_watching(&model, seen, options_, warn_);
    if (!options_.can_skip() || model.by_probe->sources.empty() ||
        !wants_whole_job(modelled, seen.estimate, options_))
      return modelled;
    const std::optional<Probed> whole = unless_failed([&] { return alone(); });
    return whole ? join_with_model(*whole, modelled, options_.confidence) : modelled;
  }

  Probed alone() {
    double closeness = options_.closeness;
    double before = spent_;
    Probed best = skip_through(closeness);
    while (options_.precision && best.is_complete() && best.has_skipped && options_.can_skip() &&
           may_narrow(best) && closeness_ratio * closeness_ratio * (spent_ - before) < seconds_left()) {
      before = spent_;
      std::optional<Probed> closer =
          unless_failed([&] { return skip_through(closeness *= closeness_ratio); });
      // One that has run out of time takes nothing back.
      if (!closer || (!closer->is_complete() && closer->prediction.seconds <= best.prediction.high)) break;
      best = std::move(*closer);
    }
    best.probe_seconds = spent_;
    return best;
  }

 private:
  double seconds_left() const { return options_.seconds_in_all() - spent_; }

  // What earlier runs have differed by stays, however long a probe looks.
  bool may_narrow(const Probed& probed) const {
    const double noise = base::normal_margin(options_.confidence) *
                         rerun_deviation({noise_.own, noise_.others, probed.incidents.contention}, 0);
    return !is_precise(time_of(probed), std::max(*options_.precision,
                                                 closeness_ratio * noise * (noise > *options_.precision)));
  }

  Sighting look(TryTerms terms) {
    terms.spent_seconds = spent_;
    terms.noise = noise_;
    Sighting seen = watch(options_, terms);
    spent_ += seen.probe_seconds;
    return seen;
  }

  // `bans` become those of a second try, if one is worth it.
  Probed try_once(std::optional<SkipBans>& bans, double closeness) {
    const SkipBans own = bans.value_or(SkipBans{});
    Pilot pilot(own, options_.confidence, closeness);
    const Sighting seen = look({.pilot = options_.can_skip() ? &pilot : nullptr,
                                .shortens_steps = options_.may_skip && !options_.in_place && !own.steps,
                                .runs_whole = own.all,
                                .is_last = bans.has_value()});
    bans.reset();
    if (!has_skipped(seen)) return answer_by_watching(nullptr, seen, options_, warn_);
    const WholeJob whole = after_skipping(seen, pilot, options_);
    if (!whole.reservations.doubts.empty()) bans = second_try(seen, pilot, whole, seconds_left());

    Probed probed = answer_of(seen, whole);
    add_memory(seen, pilot.permits(), probed);
    const std::vector<collector::ScriptStep>& steps = seen.likely.script.steps;
    const auto unfinished = std::ranges::find_if(steps, &collector::ScriptStep::is_left_unfinished);
    if (!probed.is_complete() && unfinished != steps.end())
      probed.advice =
          "probe " + unfinished->app + " by itself and allow for the other steps, or record one whole run";
    return probed;
  }

  Probed skip_through(double closeness) {
    std::optional<SkipBans> bans;
    Probed first = try_once(bans, closeness);
    if (!bans) return first;
    Probed second = unless_failed([&] { return try_once(bans, closeness); }).value_or(first);
    return second.is_complete() || second.finished || second.prediction.seconds > first.prediction.seconds
               ? second
               : first;
  }

  const ProbeOptions& options_;
  KnownNoise noise_;
  const base::Warn& warn_;
  double spent_ = 0;
};

void note_imprecision(const ProbeOptions& options, Probed& probed) {
  if (!options.precision || !probed.is_complete() || is_precise(time_of(probed), *options.precision)) return;
  const double noise = base::normal_margin(options.confidence) * probed.rerun_deviation;
  probed.caveats.push_back(fmt::format(
      "it is not within {:g}%: {}", 100 * *options.precision,
      noise > *options.precision || probed.finished
          ? fmt::format("two runs on this machine may differ by {:.2g}%", 100 * noise)
      : probed.has_skipped && !options.can_skip() ? "a script's steps are watched no longer than usual"
                                                  : "a longer --max-probe may narrow it"));
}

}  // namespace

Probed probe(const models::Model* model, const ProbeOptions& options, const base::Warn& warn) {
  if (model) check_what_is_given(*model, options);
  if (!model && !options.params.empty())
    throw base::BadInput("a probe without a model takes no --param", "give either that or a command");
  const History history(options.store, options.command, options.machine);
  if (options.is_variant) return Prober(options, {.others = history.repeats_of_others()}, warn).alone();
  const std::string key = collector::job_key(options.command);
  Prober prober(options, {history.repeats(key), history.repeats_of_others()}, warn);
  Probed probed = model ? prober.with_model(*model) : prober.alone();
  calibrate_and_keep(history, key, options, probed);
  note_imprecision(options, probed);
  return probed;
}

std::optional<models::Model> model_for_probe(const std::optional<std::string>& name,
                                             const ProbeOptions& options, const base::Warn& warn) {
  const std::string& machine = options.machine;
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
