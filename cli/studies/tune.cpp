#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/studies/study_command.h"
#include "cli/subcommands.h"
#include "forecast/shelf/model_shelf.h"
#include "tuner/guidance.h"
#include "tuner/importance.h"
#include "tuner/tuning.h"

namespace perfcast::cli {
namespace {

using nlohmann::json;
using study::History;
using study::Trial;
using tuner::Finding;

// Enough to come near the best of a space with a handful of parameters.
constexpr size_t default_runs = 50;
constexpr size_t ties_shown = 3;
constexpr double least_share_shown = 0.03;

json json_of_gain(const tuner::Gain& gain) {
  return {{"value", gain.value},
          {"low", gain.interval ? json(gain.interval->first) : nullptr},
          {"high", gain.interval ? json(gain.interval->second) : nullptr},
          {"confidence", tuner::gain_confidence},
          {"relative", gain.is_relative},
          {"pairs", gain.pairs}};
}

json json_of_trial(const Trial* trial) {
  if (trial == nullptr) return nullptr;
  json all = params_fields(trial->params);
  all["value"] = *trial->value;
  return all;
}

class Tune : public StudyCommand {
 public:
  void declare(Flags& flags) override {
    StudyCommand::declare(flags);
    flags.choice("--strategy", strategy_, tuner::method_names(),
                 "What foretells a configuration's rank [blend]");
    flags.text("--from", "MODEL", from_, "Start from this model of another machine: a file or an app's name");
    flags.flag("--no-stop", no_stop_, "Let slow trials run to their end");
    flags.flag("--stop-slow", stop_slow_, "With --table: stop slow trials, as a study does");
  }

 private:
  int drive() override {
    if (no_stop_ && stop_slow_)
      throw base::BadInput("--no-stop and --stop-slow contradict each other", "give one");
    if (!budget_.runs && !budget_.seconds && !budget_.core_hours) budget_.runs = default_runs;
    if (from_) {
      const bool of_objective = !study_->problem().goal.wall_time &&
                                forecast::has_model(options_.store, forecast::objective_name(*from_));
      const auto name = [&](const std::string& plain) {
        return of_objective ? forecast::objective_name(plain) : plain;
      };
      source_ =
          forecast::find_source(name(*from_), options_.store, name(study_->app()), study_->machine(), warn);
      prior_.emplace(*source_, study_->problem().space);
    }
    const tuner::SearchOptions options{
        .method = tuner::method_named(strategy_),
        .seed = options_.seed,
        .prior = prior_ ? &*prior_ : nullptr,
        .stop_slow = !options_.dry_run && (study_->file() ? !no_stop_ : stop_slow_),
        .noisy = study_->loop().runner().is_noisy()};
    const History& history = study_->history();
    const auto checking = [&] { return fmt::format("run {} of the final check", history.repeats().size()); };
    const Finding finding = tuner::tune(
        study_->problem(), history, budget_, options, [&](study::Strategy& strategy, bool is_check) {
          advance(strategy, budget_, is_check ? std::function<std::string()>(checking) : nullptr);
        });

    if (options_.dry_run) {
      if (json_) print_json(json_of_trials());
      warn("a real search would choose its later trials by the results of its first");
      return 0;
    }
    if (json_)
      print_json(json_of_result(history, finding));
    else
      print(history, finding);
    if (finding.winner != nullptr) return 0;
    if (history.trials().empty())
      throw base::Error("the budget ended before the first trial did", "allow more");
    throw base::Error(std::ranges::any_of(history.trials(), &Trial::ok) ? "no trial kept within the limit"
                                                                        : "no trial succeeded");
  }

  json json_of_result(const History& history, const Finding& finding) const {
    json all = json_of_trials();
    all.update({{"best", json_of_trial(finding.winner)},
                {"default", json_of_trial(finding.baseline)},
                {"gain", finding.gain ? json_of_gain(*finding.gain) : nullptr},
                {"clear", finding.is_clear},
                {"ties", json::array()},
                {"check_runs", finding.runs},
                {"importance", json::object()},
                {"strategy", strategy_}});
    if (finding.winner != nullptr) all["best"]["commands"] = study_->lines_of(finding.winner->point);
    for (const Trial* tie : finding.ties) all["ties"].push_back(json_of_trial(tie));
    for (const auto& [parameter, share] : tuner::importances(study_->problem().space, history))
      all["importance"][parameter] = share;
    if (const auto guidance = prior_ ? tuner::guidance_of(*prior_, history) : std::nullopt) {
      all["source"] = {{"app", source_->app},
                       {"machine", source_->machine},
                       {"parameters", prior_->shared()},
                       {"agreement", guidance->agreement},
                       {"weight", guidance->weight},
                       {"first_picks", json_of_trial(guidance->best_pick)},
                       {"helped", guidance->helped}};
    }
    return all;
  }

  void print(const History& history, const Finding& finding) const {
    print_tally();
    if (finding.runs > 0) fmt::print("  with {} more runs to check the leaders\n", finding.runs);
    if (finding.winner == nullptr) return;

    const auto described = [&](const Trial& trial) {
      return fmt::format("{} with {}{}", value_text(*trial.value), printable(params_text(trial.params)),
                         trial.within_limit ? "" : ", beyond the limit");
    };
    const bool keeps_default = finding.winner == finding.baseline;
    std::vector<std::vector<std::string>> rows = {{"best", described(*finding.winner)}};
    for (size_t i = 0; i < std::min(finding.ties.size(), ties_shown); ++i)
      rows.push_back({i == 0 ? "close" : "", described(*finding.ties[i])});
    if (finding.baseline != nullptr && !keeps_default)
      rows.push_back({"default", described(*finding.baseline)});
    if (finding.gain) rows.push_back({"gain", gain_text(finding, history.goal())});
    if (const std::string text = importance_text(history); !text.empty()) rows.push_back({"mattered", text});
    if (const auto guidance = prior_ ? tuner::guidance_of(*prior_, history) : std::nullopt)
      rows.push_back({"source", guidance_text(*guidance)});
    fmt::print("\n");
    print_columns(rows, "ll");

    const bool is_open = !finding.is_clear && (finding.gain || !finding.ties.empty());
    fmt::print("\n");
    if (is_open)
      fmt::print("No clear winner: {}.\n",
                 finding.gain ? "nothing is shown to beat the default" : "the leaders are within the noise");
    else if (keeps_default)
      fmt::print("The default is the best that was found.\n");
    if (!study_->file()) return;
    fmt::print("{}, in the study's folder:\n", is_open ? "The likeliest best" : "Run it with");
    for (const std::string& line : study_->lines_of(finding.winner->point))
      fmt::print("  {}\n", printable(line));
  }

  static std::string gain_text(const Finding& finding, const study::Goal& goal) {
    const tuner::Gain& gain = *finding.gain;
    const auto amount = [&](double value) {
      return gain.is_relative ? fmt::format("{:.1f}%", 100 * value + 0.0) : fmt::format("{:.4g}", value);
    };
    const std::string interval =
        gain.interval ? fmt::format("{:g}%: {} to {}", 100 * tuner::gain_confidence,
                                    amount(gain.interval->first), amount(gain.interval->second))
                      : "unchecked, as the budget ran out";
    if (finding.winner == finding.baseline)
      return fmt::format("none; the best of the others gains {} ({})", amount(gain.value), interval);
    const char* better = goal.wall_time ? "less time" : "less";
    return fmt::format("{} {} than the default ({})", amount(gain.value), goal.maximize ? "more" : better,
                       interval);
  }

  std::string importance_text(const History& history) const {
    std::vector<std::string> parts;
    for (const auto& [parameter, share] : tuner::importances(study_->problem().space, history)) {
      if (share >= least_share_shown)
        parts.push_back(fmt::format("{} {:.0f}%", printable(parameter), 100 * share));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  std::string guidance_text(const tuner::Guidance& guidance) const {
    return fmt::format(
        "{} on {} {}: rank correlation {:.2f}, weight {:.2f}{}", printable(source_->app),
        printable(source_->machine), guidance.helped ? "helped" : "is not shown to have helped",
        guidance.agreement, guidance.weight,
        guidance.best_pick != nullptr ? "; its own picks reached " + value_text(*guidance.best_pick->value)
                                      : "");
  }

  std::string strategy_ = "blend";
  std::optional<std::string> from_;
  bool no_stop_ = false;
  bool stop_slow_ = false;
  std::optional<models::Model> source_;
  std::optional<tuner::Prior> prior_;
};

}  // namespace

constinit const Subcommand tune_command = {
    "tune", "Search for a study's best parameters",
    "perfcast tune stencil.toml --runs 50\n"
    "  perfcast tune stencil.toml --budget 2h --from old-cluster.model",
    make<Tune>};

}  // namespace perfcast::cli
