#include "active_learning/learning.h"

#include <fmt/core.h>

#include <algorithm>

#include "active_learning/predictions.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/shelf/stored_models.h"
#include "forecast/training/source.h"
#include "forecast/training/training.h"

namespace perfcast::active_learning {
namespace {

class Learning {
 public:
  Learning(study::OpenStudy& study, const LearnOptions& options, base::Warn warn)
      : study_(study), options_(options), store_(study.options().store), warn_(std::move(warn)) {}

  Learnt run(const RunLoop& run_loop) {
    make_plan();
    if (options_.from) take_source();
    const bool dry_run = study_.options().dry_run;
    Learner learner(study_.problem(), plan_, dry_run ? Trainer{} : trainer());
    run_loop(learner, plan_.budget);
    if (dry_run) return {};
    const study::History& history = study_.history();
    Learnt learnt{.ending = learner.finish(history)};
    for (const auto& stage : learner.curve().stages())
      learnt.curve.push_back({stage.trials, stage.spent_seconds, learner.estimate(stage, history)});
    learnt.estimate = learner.latest_estimate(history);
    if (rests_on_forecasts(history, plan_)) learnt.check = check_of(history, plan_);
    try {
      learnt.model = final_model(learner.curve());
      learnt.is_saved = save(*learnt.model);
      if (plan_.of_objective && !learnt.check && models::runs_of(*learnt.model) >= models::minimum_examples)
        shelve(forecast::train(study_.stored_runs(), plan_.seed, warn_));
    } catch (const base::Error& fault) {
      if (options_.out || learnt.model || !history.best())
        learnt.error = std::current_exception();
      else
        learnt.warning = fault.what();
    }
    return learnt;
  }

 private:
  void make_plan() {
    const study::Goal& goal = study_.problem().goal;
    const study::Budget& budget = options_.budget;
    // An objective that is best when high is no time, and no model of times can stand for it.
    plan_ = {.aim = options_.aim,
             .of_objective = !goal.wall_time && !goal.maximize && !options_.wall_time,
             .budget = budget,
             .slots = study_.loop().runner().slots(),
             .may_stop_runs = study_.file().has_value(),
             .seed = study_.options().seed};
    if (study_.history().by_probes() && study_.options().confirm)
      plan_.runs_of_a_check = study_.file()->recipe.repeats + study_.file()->recipe.warmup;
    if (goal.maximize && !options_.wall_time)
      warn_("the objective is no time, as it is maximised; learning the wall time");
    if (options_.target_error > 0) plan_.target_error = options_.target_error;
    const bool is_limited = budget.seconds || budget.core_hours || plan_.target_error;
    if (!budget.runs && (study_.options().dry_run || !is_limited))
      plan_.budget.runs = default_runs(study_.problem().space);
  }

  void take_source() {
    source_ = forecast::find_source(*options_.from, store_, model_name(), study_.machine(), warn_);
    // What a probe's model shares with a program shows only once that has run.
    if (study_.file() && !study_.history().by_probes() && !source_->by_parameters) return;
    const study::Space& space = study_.problem().space;
    std::set<std::string> names;
    for (const study::Parameter& parameter : space.parameters()) names.insert(parameter.name());
    if (!forecast::shares_parameters(*source_, names)) throw forecast::nothing_in_common(*source_, names);
    plan_.hint = [this, &space](const std::vector<study::Point>& points) {
      return predicted_seconds(source_->by_parameters->regression, space, points);
    };
  }

  // The app's own name stays with its wall time, from which time limits are asked for.
  std::string model_name() const {
    return plan_.of_objective ? forecast::objective_name(study_.app()) : study_.app();
  }

  Trainer trainer() const {
    return {[this](std::vector<base::Run> runs) {
              auto trials = forecast::plain_runs(model_name(), study_.machine(), std::move(runs));
              trials.are_times =
                  !plan_.of_objective || study_.objective().unit == models::TargetUnit::seconds;
              models::Model model =
                  forecast::train(std::move(trials), plan_.seed, warn_, plan_.hint ? source_ : std::nullopt);
              if (plan_.of_objective) model.target = study_.objective();
              return model;
            },
            forecast::fewest_runs(plan_.hint != nullptr)};
  }

  const char* fix_for_too_few() const {
    const study::History& history = study_.history();
    if (std::ranges::count(history.trials(), study::Verdict::at_least, &study::Trial::verdict) > 0)
      return "probes saw only a part of some jobs, so leave out --probe";
    return history.best() ? "allow more with --runs or --budget" : "";
  }

  models::Model final_model(const ErrorCurve& curve) const {
    const bool has_traces =
        study_.file() && !plan_.of_objective && !rests_on_forecasts(study_.history(), plan_);
    if (!has_traces && curve.stages().empty()) {
      throw base::Error(fmt::format("a model needs {} successful trials with a {} above zero",
                                    trainer().fewest_runs, plan_.of_objective ? "value" : "time"),
                        fix_for_too_few());
    }
    models::Model model = has_traces ? forecast::train(study_.stored_runs(), plan_.seed, warn_, source_)
                                     : curve.stages().back().model;
    if (auto& part = model.by_parameters)
      part->regression = curve.calibrated(part->regression, study_.history());
    return model;
  }

  bool save(const models::Model& model) const {
    if (options_.out) {
      models::save_model(model, *options_.out);
      if (study_.file()) shelve(model);
      return true;
    }
    if (study_.file() || options_.replace ||
        !std::filesystem::exists(forecast::shelf_path(store_, model.app, model.machine)))
      return shelve(model);
    warn_(fmt::format(
        "the store has a model of {}, which a replay does not replace; keep this one with --out FILE",
        model.app));
    return false;
  }

  // Unless the store has a model of more runs, on today's inputs. Measured runs outrank any forecasts.
  bool shelve(const models::Model& model) const {
    const auto kept = forecast::shelved_model(store_, model.app, model.machine);
    if (kept && is_of_forecasts(model) && !is_of_forecasts(*kept) && !options_.replace) {
      warn_(
          fmt::format("the store keeps its model of {}, which is of measured runs; to replace it by one of "
                      "forecasts, add "
                      "--replace{}",
                      model.app, options_.out ? "" : ", or keep both with --out FILE"));
      return false;
    }
    const bool counts = kept && is_of_forecasts(model) == is_of_forecasts(*kept) &&
                        !study::outdated_run_ids(store_, study_.app()).contains(kept->last_run);
    const size_t runs = counts ? models::runs_of(*kept) : 0;
    if (runs > models::runs_of(model) && !options_.replace) {
      warn_(fmt::format(
          "the store keeps its model of {}, which has {} runs against {}; to replace it, add --replace{}",
          model.app, runs, models::runs_of(model),
          model.target.is_time() ? ", or learn from all runs with: perfcast train " + model.app : ""));
      return false;
    }
    forecast::shelve_model(model, store_);
    return true;
  }

  study::OpenStudy& study_;
  const LearnOptions& options_;
  std::filesystem::path store_;
  base::Warn warn_;
  Plan plan_;
  std::optional<models::Model> source_;
};

}  // namespace

Learnt learn(study::OpenStudy& study, const LearnOptions& options, const RunLoop& run_loop,
             const base::Warn& warn) {
  return Learning(study, options, warn).run(run_loop);
}

}  // namespace perfcast::active_learning
