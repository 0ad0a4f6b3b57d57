#include "cli/studies/study_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/duration.h"
#include "base/stop_signals.h"
#include "cli/output.h"
#include "cli/studies/finding_text.h"
#include "cli/studies/progress.h"
#include "study/file/mentioned_files.h"
#include "study/front.h"
#include "study/recipe/measure.h"

namespace perfcast::cli {
namespace {

using study::Trial;
using study::Verdict;

// "memory<=2GiB" or "accuracy>=0.9".
void read_limit(const std::string& text, study::TableOptions& options) {
  const size_t sign = text.find_first_of("<>");
  if (sign == 0 || sign == std::string::npos || text[sign + 1] != '=')
    throw base::BadInput("--limit " + text + " is not COLUMN<=VALUE or COLUMN>=VALUE", "put it in quotes");
  options.limit_column = text.substr(0, text.find_last_not_of(' ', sign - 1) + 1);
  (text[sign] == '<' ? options.goal.at_most : options.goal.at_least) =
      study::parse_amount(text.substr(sign + 2));
}

const char* words_for(Verdict verdict) {
  switch (verdict) {
    case Verdict::build_failed:
      return "did not build";
    case Verdict::check_failed:
      return "failed the check";
    case Verdict::no_value:
      return "gave no value";
    case Verdict::timed_out:
      return "timed out";
    case Verdict::stopped:
      return "stopped early, being slow";
    case Verdict::cancelled:
      return "cancelled";
    case Verdict::out_of_budget:
      return "ran past the forecast until the budget ended";
    case Verdict::at_least:
      return "could not be forecast";
    default:
      return "failed";
  }
}

std::string near_path(const std::string& path) {
  const std::string relative =
      std::filesystem::path(path).lexically_proximate(std::filesystem::current_path());
  return relative.starts_with("..") ? path : relative;
}

std::string failure_text(const base::Params& params, const std::string& detail, const std::string& output) {
  return fmt::format("{}: {}{}", params_text(params), detail,
                     output.empty() ? "" : "; see " + near_path(output));
}

}  // namespace

void StudyCommand::declare(Flags& flags) {
  flags.text("STUDY", "", options_.file, "The study file, or a T1 search space");
  flags.text("--command", "LINE", options_.command,
             "The command, in place of the study's; a T1 space needs it");
  flags.count("--runs", budget_.runs, "Run this many configurations in all, with those of a resumed study");
  flags.duration("--budget", budget_.seconds, "Limit the trials' summed time");
  flags.number("--core-hours", budget_.core_hours, "Limit the trials' summed time, times their cores");
  flags.params(options_.table.fixed, "Hold a parameter at this value");
  flags.flag("--probe", options_.probe, "Forecast each trial from a probe, in place of running it");
  flags.flag("--no-confirm", no_confirm_, "With --probe: leave out the whole runs that check the forecasts");
  flags.count("--parallel", options_.parallel, "Run this many trials at once [1; on Slurm, 8]");
  flags.flag("--slurm", options_.slurm, "Run each trial as a batch job [if there are options for sbatch]");
  flags.text("--sbatch", "OPTIONS", options_.sbatch, "Options for sbatch, after the study's own");
  flags.flag("--local", options_.local,
             "Run the trials on this node, though the study has options for sbatch");
  flags.flag("--dry-run", options_.dry_run, "Print the commands, and run nothing");
  flags.flag("--fresh", options_.fresh, "Set the study's earlier trials aside, where it would resume");
  flags.text("--table", "FILE", options_.table_file, "Replay this table's rows in place of a study");
  flags.text("--time", "COLUMN", options_.table.time_column, "With --table: the measured time [time]");
  flags.text("--unit", "UNIT", options_.table.unit, "With --table: the times' unit [the header's, else s]");
  flags.text("--columns", "A,B,...", options_.table.columns,
             "With --table: the parameters [as its header shows]");
  flags.text("--limit", "COLUMN<=VALUE", limit_, "With --table: a limit on a second measure");
  flags.fraction("--noise", options_.noise, "With --table: add this much noise to each run");
  flags.seed(options_.seed);
  flags.machine(options_.machine);
  flags.store(options_.store);
  flags.json(json_);
}

void StudyCommand::check_flags() const {
  const study::TableOptions& table = options_.table;
  if (!options_.job.empty() && (options_.file || options_.table_file || options_.command))
    throw base::BadInput("a command after -- takes the place of a study", "give one or the other");
  if (options_.cores && options_.job.empty())
    throw base::BadInput("--cores goes with a command", "as in: perfcast tune --cores 8 -- mpirun ./solver");
  if (no_confirm_ && !options_.probe) throw base::BadInput("--no-confirm goes with --probe");
  if (options_.job.empty() && options_.file.has_value() == options_.table_file.has_value())
    throw base::BadInput(options_.file ? "both a study and a table are given" : "no study is given",
                         "name a study file, or --table FILE");
  if ((options_.slurm || options_.sbatch) && (options_.local || options_.table_file))
    throw base::BadInput("--slurm and --sbatch go with neither --local nor --table");
  if (options_.table_file) {
    if (options_.command) throw base::BadInput("a table is replayed, and takes no --command");
    if (options_.probe) throw base::BadInput("a table has no commands to --probe");
    if (options_.dry_run) throw base::BadInput("a table has no commands for --dry-run to print");
  } else if (table.time_column || table.unit || table.columns || limit_ || options_.noise > 0) {
    throw base::BadInput("--time, --unit, --columns, --limit and --noise go with --table",
                         "a study has [objective] and [limit]");
  }
}

int StudyCommand::run() {
  check_flags();
  options_.confirm = !no_confirm_;
  if (limit_) read_limit(*limit_, options_.table);
  study_.emplace(options_, warn);
  if (study_->file() && !output_files.empty()) {
    output_files.spare_input("study's candidates", study_->problem().candidates_file);
    for (const auto& file : study::mentioned_files(*study_->file()))
      output_files.spare_input("study's file", file);
  }
  try {
    study_->start([this, built = std::string()](const study::Order& order) mutable {
      const std::vector<std::string> lines =
          study_->lines_of(*study_->problem().space.point_of(order.params));
      if (json_) return;
      if (lines.size() > 1 && std::exchange(built, lines.front()) != lines.front())
        fmt::print("{}\n", printable(built));
      fmt::print("{}\n", printable(lines.back()));
    });
    if (const size_t earlier = study_->history().trials().size(); earlier > 0)
      std::fprintf(stderr, "Resuming after %s; --fresh would start again.\n",
                   counted(earlier, "trial").c_str());
    const int status = drive();
    study_->finish();
    return status;
  } catch (const base::Interrupted& interrupted) {
    study_.reset();
    std::fprintf(
        stderr, "Interrupted. The same command resumes the study%s.\n",
        options_.probe && options_.confirm ? "; with --no-confirm, it answers without whole runs" : "");
    die_of(interrupted.signal);
  }
}

void StudyCommand::advance(study::Strategy& strategy, const study::Budget& budget,
                           const std::function<std::string()>& note) {
  study::Loop& loop = study_->loop();
  if (options_.dry_run) return loop.run(strategy, budget);
  ProgressLine progress;
  std::set<Verdict> reported = {Verdict::ok, Verdict::stopped, Verdict::out_of_budget};
  loop.run(strategy, budget, [&](const study::History& history, const study::Outcome& outcome) {
    // The first of each kind shows a mistake in the study at once, and the tally counts the others.
    const bool is_glance = outcome.verdict == Verdict::at_least && outcome.order.closeness < 1.0;
    if (study_->file() && !is_glance && reported.insert(outcome.verdict).second) {
      progress.clear();
      warn(failure_text(outcome.order.params, outcome.detail, outcome.output));
    }
    const Trial* best = note ? nullptr : history.best();
    progress.show(fmt::format(
        "trial {}{}, {} spent; {}", history.trials().size(),
        budget.runs ? fmt::format(" of {}", std::max(std::min(static_cast<double>(*budget.runs),
                                                              study_->problem().space.size()),
                                                     static_cast<double>(history.trials().size())))
                    : "",
        base::format_duration(history.spent_seconds()),
        note   ? note()
        : best ? fmt::format("best {} with {}", value_text(*best->value), params_text(best->params))
               : "no result yet"));
  });
  progress.clear();
  const std::vector<Trial>& trials = loop.history().trials();
  if (study_->file() && !trials.empty() && !std::ranges::any_of(trials, &Trial::ok) &&
      std::ranges::count(trials, Verdict::at_least, &Trial::verdict) == 0 &&
      !std::exchange(has_warned_of_failure_, true))
    warn("no trial succeeded; mend the cause, and add --fresh to run them again");
}

tuner::Advance StudyCommand::stages() {
  return [this](study::Strategy& strategy, tuner::Stage stage) {
    if (stage == tuner::Stage::search) return advance(strategy, budget_);
    const size_t before = stage == tuner::Stage::check ? 0 : study_->history().repeats().size();
    const auto request = stage == tuner::Stage::confirmation ? strategy.ask(study_->history()) : std::nullopt;
    if (const Trial* trial = request ? study_->history().find(request->point) : nullptr;
        trial != nullptr && trial->seconds)
      std::fprintf(stderr, "Confirming by whole runs; the first will take about %s.\n",
                   base::format_duration(*trial->seconds).c_str());
    advance(strategy, budget_, [&] {
      const size_t done = study_->history().repeats().size() - before;
      return stage == tuner::Stage::check
                 ? fmt::format("run {} of the final check", done)
                 : fmt::format("{} {} of the leaders",
                               stage == tuner::Stage::confirmation ? "whole run" : "longer probe", done);
    });
  };
}

tuner::WholeRuns StudyCommand::whole_runs() const {
  return {options_.confirm,
          study_->file() ? study_->file()->recipe.repeats + study_->file()->recipe.warmup : 1};
}

std::string StudyCommand::value_text(double value) const { return objective_text(*study_, value); }

nlohmann::json StudyCommand::json_of_trials() const {
  const study::History& history = study_->history();
  nlohmann::json trials = nlohmann::json::array();
  for (const Trial& trial : history.trials()) {
    nlohmann::json& entry = trials.emplace_back(json_of_trial(*study_, &trial));
    if (options_.dry_run) {
      entry.update({{"status", nullptr}, {"value", nullptr}, {"commands", study_->lines_of(trial.point)}});
      continue;
    }
    entry.update({{"status", name_of(status_of(trial.verdict))},
                  {"verdict", name_of(trial.verdict)},
                  {"values", trial.values}});
    if (!trial.ok()) entry["detail"] = trial.detail;
    if (!trial.output.empty()) entry["output"] = trial.output;
    if (trial.limited) entry.update({{"limited", *trial.limited}, {"within_limit", trial.within_limit}});
  }
  nlohmann::json all = {{"trials", trials},
                        {"spent_seconds", options_.dry_run ? 0 : history.spent_seconds()},
                        {"spent_core_hours", options_.dry_run ? 0 : history.spent_core_hours()}};
  if (!history.goal().has_second || options_.dry_run) return all;
  all.update(
      {{"objectives", study::objective_names(study_->file()->recipe)}, {"front", nlohmann::json::array()}});
  for (const Trial* trial : study::front_of(history))
    all["front"].emplace_back(json_of_trial(*study_, trial))["commands"] = study_->lines_of(trial->point);
  return all;
}

void StudyCommand::print_tally() const {
  const study::History& history = study_->history();
  std::map<Verdict, std::vector<const Trial*>> by_verdict;
  for (const Trial& trial : history.trials()) by_verdict[trial.verdict].push_back(&trial);
  const size_t all = history.trials().size();
  const size_t whole = history.whole_trials();
  fmt::print("{}{} took {}.\n", counted(all, "trial"),
             !history.by_probes() ? ""
             : whole == 0         ? ", all by probes,"
                                  : fmt::format(", by probes and {} of them run whole,", whole),
             study_->file() ? base::format_duration(history.spent_seconds())
                            : value_text(history.spent_seconds()) + " of the table's time");
  for (const auto& [verdict, trials] : by_verdict) {
    if (verdict == Verdict::ok) continue;
    const Trial& first = *trials.front();
    fmt::print("  {} {}{}\n", trials.size(), words_for(verdict),
               !study_->file() || verdict == Verdict::stopped
                   ? ""
                   : ", such as " + printable(failure_text(first.params, first.detail, first.output)));
  }
  if (const auto beyond = std::ranges::count(history.trials(), false, &Trial::within_limit); beyond > 0)
    fmt::print("  {} beyond the limit\n", beyond);
  if (all == 0) fmt::print("The budget ended before the first trial did.\n");
}

}  // namespace perfcast::cli
