#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/studies/finding_text.h"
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
constexpr double least_share_shown = 0.03;

class Tune : public StudyCommand {
 public:
  void declare(Flags& flags) override {
    StudyCommand::declare(flags);
    flags.choice("--strategy", strategy_, tuner::method_names(),
                 "What foretells a configuration's rank [blend]");
    flags.text("--from", "MODEL", from_, "Start from this model of another machine: a file or an app's name");
    flags.flag("--no-stop", no_stop_, "Let slow trials run to their end");
    flags.flag("--stop-slow", stop_slow_, "With --table: stop slow trials, as a study does");
    flags.count("--cores", options_.cores, "With a command: the most cores to use [all that there are]");
    flags.job(options_.job);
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
    if (options.stop_slow && history.goal().is_least_time_alone()) study_->loop().follow_etas();
    const Finding finding = tuner::tune(study_->problem(), history, budget_, options, stages(), whole_runs());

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
    check_leaders(finding);
    if (history.trials().empty())
      throw base::Error("the budget ended before the first trial did", "allow more");
    if (std::ranges::count(history.trials(), study::Verdict::at_least, &Trial::verdict) > 0 &&
        !std::ranges::any_of(history.trials(), &Trial::ok))
      throw base::Error("no trial could be forecast, and a lower bound cannot win", "leave out --probe");
    throw base::Error(std::ranges::any_of(history.trials(), &Trial::ok) ? "no trial kept within the limit"
                                                                        : "no trial succeeded");
  }

  json json_of_result(const History& history, const Finding& finding) const {
    json all = json_of_trials();
    all.update(json_of_finding(*study_, finding));
    all.update({{"importance", json::object()}, {"strategy", strategy_}});
    for (const auto& [parameter, share] : tuner::importances(study_->problem().space, history))
      all["importance"][parameter] = share;
    if (const auto guidance = prior_ ? tuner::guidance_of(*prior_, history) : std::nullopt) {
      all["source"] = {{"app", source_->app},
                       {"machine", source_->machine},
                       {"parameters", prior_->shared()},
                       {"agreement", guidance->agreement},
                       {"weight", guidance->weight},
                       {"first_picks", json_of_trial(*study_, guidance->best_pick)},
                       {"helped", guidance->helped}};
    }
    return all;
  }

  void print(const History& history, const Finding& finding) const {
    print_tally();
    if (finding.runs > 0 && !history.by_probes())
      fmt::print("  with {} more runs to check the leaders\n", finding.runs);
    if (finding.winner == nullptr) return;
    std::vector<std::vector<std::string>> rows;
    if (const std::string text = importance_text(history); !text.empty()) rows.push_back({"mattered", text});
    if (const auto guidance = prior_ ? tuner::guidance_of(*prior_, history) : std::nullopt)
      rows.push_back({"source", guidance_text(*guidance)});
    print_finding(*study_, finding, rows);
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
    "tune", "Search for a study's best parameters, or a command's ranks and threads",
    "perfcast tune stencil.toml --runs 50\n"
    "  perfcast tune stencil.toml --probe\n"
    "  perfcast tune --cores 64 -- mpirun ./solver big.in\n"
    "  perfcast tune stencil.toml --budget 2h --from old-cluster.model",
    make<Tune>};

}  // namespace perfcast::cli
