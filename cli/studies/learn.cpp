#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "active_learning/learning.h"
#include "active_learning/purpose.h"
#include "base/amount.h"
#include "base/duration.h"
#include "cli/output.h"
#include "cli/studies/finding_text.h"
#include "cli/studies/study_command.h"
#include "cli/subcommands.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/training/source.h"

namespace perfcast::cli {
namespace {

using active_learning::Aim;
using active_learning::ErrorEstimate;
using active_learning::Learner;
using active_learning::Learnt;
using nlohmann::json;

constexpr const char* ending_names[] = {"budget", "target", "stalled", "space"};
constexpr const char* part_words[] = {"the whole space", "the fastest 5% of the space",
                                      "the largest runs that it may make"};

json json_of_estimate(const std::optional<ErrorEstimate>& estimate) {
  if (!estimate) return {{"error", nullptr}, {"error_low", nullptr}, {"error_high", nullptr}};
  return {{"error", estimate->error}, {"error_low", estimate->low}, {"error_high", estimate->high}};
}

class Learn : public StudyCommand {
 public:
  void declare(Flags& flags) override {
    StudyCommand::declare(flags);
    flags.fraction("--target-error", learning_.target_error, "Stop once the model's mean error is this low");
    flags.choice("--aim", aim_, {"whole", "fast", "larger"},
                 "Be accurate on the whole space, its fast part, or the larger inputs of --at [whole]");
    flags.text("--at", "K=V,...", sizes_, "The sizes to predict, beyond those that may be run");
    flags.text("--from", "MODEL", learning_.from, "Start from this model of another machine");
    flags.output("--out", learning_.out, "Write the model to this file");
    flags.flag("--replace", learning_.replace,
               "Replace the store's model, even if that has learnt from more runs");
    flags.flag("--wall-time", learning_.wall_time, "Learn the wall time, and not the study's objective");
  }

 private:
  int drive() override {
    learning_.aim = read_aim();
    learning_.budget = budget_;
    const auto run_loop = [this](Learner& learner, const study::Budget& budget) {
      advance(learner, budget, [&] {
        if (const study::Trial* check = learner.due_check(study_->history()))
          return "checking the forecasts by a whole run of about " + base::format_duration(*check->seconds);
        const std::optional<ErrorEstimate> latest = learner.latest_estimate(study_->history());
        return latest ? "error about " + percent_text(latest->error) : "error not yet known";
      });
    };
    const Learnt learnt = active_learning::learn(*study_, learning_, run_loop, warn);
    if (options_.dry_run) {
      if (json_) print_json(json_of_trials());
      std::fputs("A real study chooses other runs, as it learns their times.\n", stderr);
      return 0;
    }
    json_ ? print_json(document(learnt)) : print(learnt);
    if (learnt.error) std::rethrow_exception(learnt.error);
    if (!learnt.warning.empty()) warn(learnt.warning);
    return 0;
  }

  Aim read_aim() {
    if (aim_.empty()) aim_ = sizes_ ? "larger" : "whole";
    if (sizes_.has_value() != (aim_ == "larger")) {
      throw base::BadInput(sizes_ ? "--at goes with --aim larger" : "--aim larger needs the sizes to predict",
                           "write it as in: --aim larger --at n=4096,steps=1000");
    }
    if (sizes_) return active_learning::aim_at_sizes(*sizes_, study_->problem().space);
    return {aim_ == "fast" ? Aim::Part::fast : Aim::Part::whole};
  }

  void print(const Learnt& learnt) const {
    print_tally();
    const char* part = part_words[static_cast<int>(learning_.aim.part)];
    if (const std::optional<ErrorEstimate>& latest = learnt.estimate) {
      std::vector<std::vector<std::string>> rows{{"trials", "spent", "error"}};
      for (const auto& [trials, spent, estimate] : learnt.curve) {
        rows.push_back({std::to_string(trials),
                        study_->file() ? base::format_duration(spent) : value_text(spent),
                        estimate ? percent_text(estimate->error) : "?"});
      }
      fmt::print("\n");
      print_columns(rows, "rrr", "  ");
      fmt::print("\nThe error on {} is {} (90%: {} to {}), by {} fair trials.\n", part,
                 percent_text(latest->error), percent_text(latest->low), percent_text(latest->high),
                 latest->trials);
    } else if (learnt.model) {
      fmt::print("Too few fair trials lie in {} to tell the error.\n", part);
    }
    print_ending(learnt.ending);
    if (learnt.check && learnt.model) print_check(*learnt.check);
    if (!learnt.is_saved) return;
    const models::Model& model = *learnt.model;
    for (const std::string& line : forecast::describe_help(model)) fmt::print("{}\n", printable(line));
    if (!model.target.is_time() && !learnt.check)
      fmt::print("This model predicts the objective. That of the wall time is {}.\n",
                 printable(study_->app()));
    const std::string name = printable(learning_.out.value_or(model.app));
    fmt::print("\nnext: perfcast predict {} --param NAME=VALUE\n", name);
    if (model.by_probe) fmt::print("  or: perfcast predict {} -- COMMAND\n", name);
  }

  void print_check(const active_learning::ForecastCheck& check) const {
    fmt::print("\nThe model rests on {}, and its intervals allow for their deviation of {}.\n",
               base::counted(check.forecasts, "forecast"), percent_text(check.deviation));
    if (check.runs > 0) {
      fmt::print("After {}, the model multiplies them by {:.2f}.\n", base::counted(check.runs, "whole run"),
                 std::exp(check.bias));
    } else {
      fmt::print("No whole run has checked them{}, so the error above is against forecasts alone.\n",
                 !options_.confirm || check.failed > 0 ? "" : " within the budget");
    }
    const auto caveats = [](const study::Trial& trial) {
      return trial.is_forecast && trial.ok() ? trial.forecast->caveats.size() : 0;
    };
    if (const auto most = std::ranges::max_element(study_->history().trials(), {}, caveats);
        caveats(*most) > 0)
      print_caveats(*most);
    if (check.failed > 0)
      fmt::print("{} failed after a probe that had not.\n", base::counted(check.failed, "whole run"));
  }

  void print_ending(Learner::Ending ending) const {
    const std::string target = percent_text(learning_.target_error);
    if (ending == Learner::Ending::target) {
      fmt::print("That meets the target of {}.\n", target);
    } else if (ending == Learner::Ending::space) {
      fmt::print("Every configuration has run.\n");
    } else if (ending == Learner::Ending::stalled) {
      fmt::print("It has stopped falling, short of the target of {}. --runs or --budget would go on.\n",
                 target);
    } else if (learning_.target_error > 0) {
      fmt::print("The budget ended before the target of {} was confirmed. A larger one would go on.\n",
                 target);
    }
  }

  json document(const Learnt& learnt) const {
    json all = json_of_trials();
    const std::vector<study::Trial>& trials = study_->history().trials();
    for (size_t place = 0; place < trials.size(); ++place)
      all["trials"][place]["fair"] = active_learning::importance_weight(trials[place].purpose).has_value();
    all["curve"] = json::array();
    for (const auto& stage : learnt.curve) {
      json& entry = all["curve"].emplace_back(json_of_estimate(stage.estimate));
      entry.update({{"trials", stage.trials}, {"spent_seconds", stage.spent_seconds}});
    }
    all.update(json_of_estimate(learnt.estimate));
    all.update(
        {{"aim", aim_}, {"stopped", ending_names[static_cast<int>(learnt.ending)]}, {"model", nullptr}});
    if (const auto& check = learnt.check) {
      all["forecasts"] = {{"count", check->forecasts},
                          {"whole_runs", check->runs},
                          {"failed_runs", check->failed},
                          {"ratio", check->runs > 0 ? json(std::exp(check->bias)) : json()},
                          {"deviation", check->deviation}};
    }
    if (!learnt.is_saved) return all;
    const models::Model& model = *learnt.model;
    all["model"] = {
        {"app", model.app},
        {"machine", model.machine},
        {"file", learning_.out.value_or(forecast::shelf_path(options_.store, model.app, model.machine))},
        {"runs", models::runs_of(model)},
        {"predicts", model.target.is_time() ? "time" : "objective"},
        {"probe", model.by_probe.has_value()}};
    if (learning_.from) all["source"] = forecast::help_json(model);
    return all;
  }

  active_learning::LearnOptions learning_;
  std::string aim_;
  std::optional<std::string> sizes_;
};

}  // namespace

constinit const Subcommand learn_command = {
    "learn", "Train a model on the runs that teach most for their cost",
    "perfcast learn study.toml --budget 2h --target-error 10%", make<Learn>};

}  // namespace perfcast::cli
