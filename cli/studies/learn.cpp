#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "active_learning/learner.h"
#include "active_learning/predictions.h"
#include "active_learning/purpose.h"
#include "base/duration.h"
#include "cli/output.h"
#include "cli/studies/study_command.h"
#include "cli/subcommands.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/shelf/stored_models.h"
#include "forecast/training/source.h"
#include "forecast/training/training.h"
#include "study/journal/journal.h"

namespace perfcast::cli {
namespace {

using active_learning::Aim;
using active_learning::Estimate;
using active_learning::Learner;
using Ending = Learner::Ending;
using nlohmann::json;

constexpr const char* ending_names[] = {"budget", "target", "stalled", "space"};
constexpr const char* part_words[] = {"the whole space", "the fastest 5% of the space",
                                      "the largest runs that it may make"};

json json_of_estimate(const std::optional<Estimate>& estimate) {
  if (!estimate) return {{"error", nullptr}, {"error_low", nullptr}, {"error_high", nullptr}};
  return {{"error", estimate->error}, {"error_low", estimate->low}, {"error_high", estimate->high}};
}

class Learn : public StudyCommand {
 public:
  void declare(Flags& flags) override {
    StudyCommand::declare(flags);
    flags.fraction("--target-error", target_error_, "Stop once the model's mean error is this low");
    flags.choice("--aim", aim_, {"whole", "fast", "larger"},
                 "Be accurate on the whole space, its fast part, or the larger inputs of --at [whole]");
    flags.text("--at", "K=V,...", sizes_, "The sizes to predict, beyond those that may be run");
    flags.text("--from", "MODEL", from_, "Start from this model of another machine");
    flags.output("--out", out_, "Write the model to this file");
    flags.flag("--replace", replace_, "Replace the store's model, even if that has learnt from more runs");
    flags.flag("--wall-time", wall_time_, "Learn the wall time, and not the study's objective");
  }

 private:
  int drive(study::Loop& loop) override {
    make_plan(loop.runner().slots());
    const study::History& history = loop.history();
    Learner learner(problem(), plan_, dry_run_ ? active_learning::Trainer{} : trainer());
    advance(loop, learner, plan_.budget, [&] {
      const std::optional<Estimate> latest = learner.latest_estimate(history);
      return latest ? "error about " + percent_text(latest->error) : "error not yet known";
    });
    if (dry_run_) {
      if (json_) print_json(json_of_trials(history));
      std::fputs("A real study chooses other runs, as it learns their times.\n", stderr);
      return 0;
    }
    const Ending ending = learner.finish(history);
    try {
      leave_model(learner, history);
    } catch (const base::Error& fault) {
      // The trials are worth printing all the same.
      print(learner, history, ending);
      if (out_ || model_ || !history.best()) throw;
      warn(fault.what());
      return 0;
    }
    print(learner, history, ending);
    return 0;
  }

  void make_plan(size_t slots) {
    const study::Space& space = problem().space;
    const study::Goal& goal = problem().goal;
    // An objective that is best when high is no time, and no model of times can stand for it.
    plan_ = {.aim = read_aim(),
             .of_objective = !goal.wall_time && !goal.maximize && !wall_time_,
             .budget = budget_,
             .slots = slots,
             .may_stop_runs = study().has_value(),
             .seed = seed_};
    if (goal.maximize && !wall_time_)
      warn("the objective is no time, as it is maximised; learning the wall time");
    if (target_error_ > 0) plan_.target_error = target_error_;
    const bool is_limited = budget_.seconds || budget_.core_hours || plan_.target_error;
    if (!budget_.runs && (dry_run_ || !is_limited)) plan_.budget.runs = active_learning::default_runs(space);
    if (out_ && !std::filesystem::is_directory(std::filesystem::absolute(*out_).parent_path()))
      throw base::BadInput("--out names " + *out_ + ", whose folder does not exist");
    if (!from_) return;
    source_ = forecast::find_source(*from_, store_, model_name(), machine(), warn);
    // What a probe's model shares with a program shows only once that has run.
    if (study() && !source_->by_parameters) return;
    std::set<std::string> names;
    for (const study::Parameter& parameter : space.parameters()) names.insert(parameter.name());
    forecast::check_shares_parameters(*source_, names);
    plan_.hint = [this, &space](const std::vector<study::Point>& points) {
      return active_learning::predicted_seconds(source_->by_parameters->regression, space, points);
    };
  }

  Aim read_aim() {
    if (aim_.empty()) aim_ = sizes_ ? "larger" : "whole";
    if (sizes_.has_value() != (aim_ == "larger")) {
      throw base::BadInput(sizes_ ? "--at goes with --aim larger" : "--aim larger needs the sizes to predict",
                           "write it as in: --aim larger --at n=4096,steps=1000");
    }
    if (sizes_) return active_learning::aim_at_sizes(*sizes_, problem().space);
    return {aim_ == "fast" ? Aim::Part::fast : Aim::Part::whole};
  }

  // The app's own name stays with its wall time, from which time limits are asked for.
  std::string model_name() const { return plan_.of_objective ? forecast::objective_name(app()) : app(); }

  // A feature's name ends in its unit.
  models::Target objective() const {
    const std::string feature = study() ? study()->recipe.objective.feature : "";
    if (feature.empty()) return {models::TargetKind::objective, "the objective", models::TargetUnit::unknown};
    return {models::TargetKind::objective, feature,
            models::target_unit_named(feature.ends_with("seconds") ? "seconds"
                                      : feature.ends_with("bytes") ? "bytes"
                                                                   : "")};
  }

  active_learning::Trainer trainer() const {
    return {[this](std::vector<base::Run> runs) {
              models::Model model =
                  forecast::train(forecast::plain_runs(model_name(), machine(), std::move(runs)), seed_, warn,
                                  plan_.hint ? source_ : std::nullopt);
              if (plan_.of_objective) model.target = objective();
              return model;
            },
            forecast::fewest_runs(plan_.hint != nullptr)};
  }

  // From the store, as it has the traces.
  forecast::TrainingRuns own_runs() const {
    const collector::Store store(store_, warn);
    std::vector<base::Run> runs = store.runs({app(), machine()});
    const size_t others =
        std::erase_if(runs, [ids = run_ids()](const base::Run& run) { return !ids.contains(run.id); });
    if (others > 0)
      warn(fmt::format(
          "the model leaves out {} runs of {} that are not of this study; `perfcast train` uses all", others,
          app()));
    return forecast::gather_runs(store, app(), machine(), std::move(runs));
  }

  models::Model train_on_store(bool with_source) const {
    return forecast::train(own_runs(), seed_, warn, with_source ? source_ : std::nullopt);
  }

  void leave_model(const Learner& learner, const study::History& history) {
    const auto& stages = learner.curve().stages();
    if (study() && !plan_.of_objective) {
      model_ = train_on_store(true);
    } else if (stages.empty()) {
      throw base::Error(fmt::format("a model needs {} successful trials with a {} above zero",
                                    trainer().fewest_runs, plan_.of_objective ? "value" : "time"),
                        history.best() ? "allow more with --runs or --budget" : "");
    } else {
      model_ = stages.back().model;
    }
    if (auto& part = model_->by_parameters)
      part->regression = models::corrected_for(learner.curve().bias(history), part->regression);
    if (out_) models::save_model(*model_, *out_);
    if (!study() && !out_ && !replace_ &&
        std::filesystem::exists(forecast::shelf_path(store_, model_->app, model_->machine)))
      return warn(fmt::format(
          "the store has a model of {}, which a replay does not replace; keep this one with --out FILE",
          model_->app));
    is_saved_ = ((study() || !out_) && shelve(*model_)) || out_;
    if (plan_.of_objective &&
        stages.back().model.by_parameters->regression.examples() >= models::minimum_examples)
      shelve(train_on_store(false));
  }

  // Unless the store has a model of more runs, on today's inputs.
  bool shelve(const models::Model& model) const {
    const auto kept = forecast::shelved_model(store_, model.app, model.machine);
    const bool counts = kept && !study::outdated_run_ids(store_, app()).contains(kept->last_run);
    const size_t runs = counts ? models::runs_of(*kept) : 0;
    if (runs > models::runs_of(model) && !replace_) {
      warn(fmt::format(
          "the store keeps its model of {}, which has {} runs against {}; to replace it, add --replace{}",
          model.app, runs, models::runs_of(model),
          !model.target.is_time() ? "" : ", or learn from all runs with: perfcast train " + model.app));
      return false;
    }
    forecast::shelve_model(model, store_);
    return true;
  }

  void print(const Learner& learner, const study::History& history, Ending ending) const {
    if (json_) return print_json(document(learner, history, ending));
    print_tally(history);
    const std::optional<Estimate> latest = learner.latest_estimate(history);
    if (latest) {
      std::vector<std::vector<std::string>> rows{{"trials", "spent", "error"}};
      for (const auto& stage : learner.curve().stages()) {
        const std::optional<Estimate> estimate = learner.estimate(stage, history);
        rows.push_back(
            {std::to_string(stage.trials),
             study() ? base::format_duration(stage.spent_seconds) : value_text(stage.spent_seconds),
             estimate ? percent_text(estimate->error) : "?"});
      }
      fmt::print("\n");
      print_columns(rows, "rrr", "  ");
      fmt::print("\nThe error on {} is {} (90%: {} to {}), by {} fair trials.\n",
                 part_words[static_cast<int>(plan_.aim.part)], percent_text(latest->error),
                 percent_text(latest->low), percent_text(latest->high), latest->trials);
    } else if (model_) {
      fmt::print("Too few fair trials lie in {} to tell the error.\n",
                 part_words[static_cast<int>(plan_.aim.part)]);
    }
    print_ending(ending);
    if (!is_saved_) return;
    std::istringstream help(forecast::describe_help(*model_));
    for (std::string line; std::getline(help, line);) fmt::print("{}\n", printable(line));
    if (plan_.of_objective)
      fmt::print("This model predicts the objective. That of the wall time is {}.\n", printable(app()));
    const std::string name = printable(out_.value_or(model_name()));
    fmt::print("\nnext: perfcast predict {} --param NAME=VALUE\n", name);
    if (model_->by_probe) fmt::print("  or: perfcast predict {} -- COMMAND\n", name);
  }

  void print_ending(Ending ending) const {
    const std::string target = percent_text(target_error_);
    if (ending == Ending::target) {
      fmt::print("That meets the target of {}.\n", target);
    } else if (ending == Ending::space) {
      fmt::print("Every configuration has run.\n");
    } else if (ending == Ending::stalled) {
      fmt::print("It has stopped falling, short of the target of {}. --runs or --budget would go on.\n",
                 target);
    } else if (plan_.target_error) {
      fmt::print("The budget ended before the target of {} was confirmed. A larger one would go on.\n",
                 target);
    }
  }

  json document(const Learner& learner, const study::History& history, Ending ending) const {
    json all = json_of_trials(history);
    for (size_t place = 0; place < history.trials().size(); ++place)
      all["trials"][place]["fair"] =
          active_learning::fair_weight(history.trials()[place].purpose).has_value();
    all["curve"] = json::array();
    for (const auto& stage : learner.curve().stages()) {
      json& entry = all["curve"].emplace_back(json_of_estimate(learner.estimate(stage, history)));
      entry.update({{"trials", stage.trials}, {"spent_seconds", stage.spent_seconds}});
    }
    all.update(json_of_estimate(learner.latest_estimate(history)));
    all.update({{"aim", aim_}, {"stopped", ending_names[static_cast<int>(ending)]}, {"model", nullptr}});
    if (!is_saved_) return all;
    all["model"] = {{"app", model_->app},
                    {"machine", model_->machine},
                    {"file", out_.value_or(forecast::shelf_path(store_, model_->app, model_->machine))},
                    {"runs", models::runs_of(*model_)},
                    {"predicts", plan_.of_objective ? "objective" : "time"},
                    {"probe", model_->by_probe.has_value()}};
    if (source_) all["source"] = forecast::help_json(*model_);
    return all;
  }

  double target_error_ = 0;
  std::string aim_;
  std::optional<std::string> sizes_;
  std::optional<std::string> from_;
  std::optional<std::string> out_;
  bool wall_time_ = false;
  bool replace_ = false;

  active_learning::Plan plan_;
  std::optional<models::Model> source_;
  std::optional<models::Model> model_;
  bool is_saved_ = false;
};

}  // namespace

constinit const Subcommand learn_command = {
    "learn", "Train a model on the runs that teach most for their cost",
    "perfcast learn study.toml --budget 2h --target-error 10%", make<Learn>};

}  // namespace perfcast::cli
