#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/output.h"
#include "cli/studies/finding_text.h"
#include "cli/studies/study_command.h"
#include "cli/subcommands.h"
#include "study/sweep.h"

namespace perfcast::cli {
namespace {

constexpr size_t trials_shown = 40;

class SweepCommand : public StudyCommand {
  int drive() override {
    const study::Space& space = study_->problem().space;
    if (!space.is_listed() && !budget_.runs && !budget_.seconds && !budget_.core_hours) {
      throw base::BadInput(
          std::isfinite(space.size())
              ? fmt::format("the grid has {} points, too many to run", count_text(space.size()))
              : "a real parameter has no grid",
          "spread some runs over the space with --runs N");
    }
    std::vector<size_t> of_the_build;
    for (size_t i = 0; study_->file() && i < space.parameters().size(); ++i) {
      if (study::build_uses(study_->file()->recipe, space.parameters()[i].name())) of_the_build.push_back(i);
    }
    study::Sweep sweep(space, budget_, of_the_build, options_.seed);
    const study::History& history = study_->history();
    std::optional<tuner::Finding> finding;
    if (history.by_probes())
      finding = tuner::probe_and_confirm(sweep, study_->problem(), history, budget_, stages(), whole_runs());
    else
      advance(sweep, budget_);
    if (json_) {
      nlohmann::json all = json_of_trials();
      if (finding) all.update(json_of_finding(*study_, *finding));
      print_json(all);
    } else if (!options_.dry_run) {
      print(history);
      print_ending(finding);
    }
    if (finding) check_leaders(*finding);
    return std::ranges::any_of(history.trials(), &study::Trial::ok) ? 0 : 1;
  }

  // The best come first.
  void print(const study::History& history) const {
    std::vector<study::Trial> trials = history.trials();
    const double sign = history.goal().maximize ? -1 : 1;
    std::ranges::stable_sort(trials, {}, [&](const study::Trial& trial) {
      return std::tuple(!trial.may_win(), !trial.value, sign * trial.value.value_or(0));
    });
    std::vector<std::vector<std::string>> rows = {{history.goal().wall_time ? "time" : "value"}};
    for (const study::Parameter& parameter : study_->problem().space.parameters())
      rows[0].push_back(printable(parameter.name()));
    rows[0].emplace_back();
    for (const study::Trial& trial : trials) {
      if (rows.size() > trials_shown) break;
      auto& row = rows.emplace_back(1, !trial.value ? "-"
                                                    : (!trial.ok()         ? "> "
                                                       : trial.is_forecast ? "~"
                                                                           : "") +
                                                          value_text(*trial.value));
      for (const study::Parameter& parameter : study_->problem().space.parameters())
        row.push_back(trial.params.contains(parameter.name()) ? printable(trial.params.at(parameter.name()))
                                                              : "-");
      row.push_back(!trial.ok()                                 ? printable(trial.detail)
                    : !trial.within_limit                       ? "beyond the limit"
                    : trial.point == study_->problem().baseline ? "the default"
                                                                : "");
    }
    if (!trials.empty()) print_columns(rows, "r" + std::string(rows[0].size() - 1, 'l'));
    if (trials.size() > trials_shown)
      fmt::print("and {} more, which --json lists\n", trials.size() - trials_shown);
    fmt::print("\n");
    print_tally();
    const study::Space& space = study_->problem().space;
    if (const auto done = static_cast<double>(trials.size());
        !trials.empty() && !budget_.runs && space.is_listed() && done < space.size())
      fmt::print("The budget left out {} of the grid's {} points.\n", count_text(space.size() - done),
                 count_text(space.size()));
  }

  void print_ending(const std::optional<tuner::Finding>& finding) const {
    if (!study_->file() || !study_->history().best()) return;
    if (finding && finding->winner == nullptr) return;
    if (finding) return print_finding(*study_, *finding);
    if (study_->problem().goal.has_second) print_front(*study_);
    fmt::print("next: perfcast train {}\n", printable(base::shell_word(study_->app())));
  }
};

}  // namespace

constinit const Subcommand sweep_command = {"sweep", "Run a study's whole grid, or runs spread over it",
                                            "perfcast sweep stencil.toml --runs 40", make<SweepCommand>};

}  // namespace perfcast::cli
