#include "cli/studies/study_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/duration.h"
#include "base/number.h"
#include "base/process.h"
#include "base/stop_signals.h"
#include "cli/output.h"
#include "cli/studies/progress.h"
#include "collector/command/naming.h"
#include "forecast/drift/drift.h"
#include "study/recipe/measure.h"
#include "study/runners/dry.h"
#include "study/runners/local.h"
#include "study/runners/slurm.h"

namespace perfcast::cli {
namespace {

using study::Trial;
using study::Verdict;

// Enough to hide the queue's delay, and few enough that a search still learns from most earlier trials.
constexpr size_t default_batch_jobs = 8;
// A parameter with more values is a range of numbers, and names no files.
constexpr double most_values_as_files = 1000;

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

// Its table of candidates, and each file that its lines, variables or values name: a script, a program, data.
void spare_files_of(const study::Study& study, const OutputFiles& outputs) {
  const study::Recipe& recipe = study.recipe;
  outputs.spare_input("study's candidates", study.problem.candidates_file);
  std::set<std::string> texts = {recipe.command, recipe.build, recipe.check};
  for (const auto& [name, value] : recipe.environment) texts.insert(value);
  const std::set<std::string> lines = texts;
  for (const study::Parameter& parameter : study.problem.space.parameters()) {
    const std::string placeholder = "{" + parameter.name() + "}";
    for (size_t i = 0;
         parameter.count() <= most_values_as_files && static_cast<double>(i) < parameter.count(); ++i) {
      const std::string value = parameter.spell(parameter.value_number(i));
      if (parameter.is_word()) outputs.spare_input("study's file", recipe.folder / value);
      for (std::string line : lines) {
        for (size_t at = 0; (at = line.find(placeholder, at)) != std::string::npos; at += value.size())
          line.replace(at, placeholder.size(), value);
        texts.insert(line);
      }
    }
  }
  std::set<std::string> words;
  constexpr const char* gaps = " \t\n\"'=<>|;&()";
  for (const std::string& text : texts) {
    for (size_t end = 0, at = 0; (at = text.find_first_not_of(gaps, end)) != std::string::npos;) {
      end = text.find_first_of(gaps, at);
      words.insert(text.substr(at, end - at));
    }
  }
  for (const std::string& word : words) outputs.spare_input("study's file", recipe.folder / word);
}

}  // namespace

void StudyCommand::declare(Flags& flags) {
  flags.text("STUDY", "", study_file_, "The study file, or a T1 search space");
  flags.text("--command", "LINE", command_, "The command, in place of the study's; a T1 space needs it");
  flags.count("--runs", budget_.runs, "Run this many configurations in all, with those of a resumed study");
  flags.duration("--budget", budget_.seconds, "Limit the trials' summed time");
  flags.number("--core-hours", budget_.core_hours, "Limit the trials' summed time, times their cores");
  flags.params(fixed_, "Hold a parameter at this value");
  flags.count("--parallel", parallel_, "Run this many trials at once [1; on Slurm, 8]");
  flags.flag("--slurm", slurm_, "Run each trial as a batch job [if there are options for sbatch]");
  flags.text("--sbatch", "OPTIONS", sbatch_, "Options for sbatch, after the study's own");
  flags.flag("--local", local_, "Run the trials on this node, though the study has options for sbatch");
  flags.flag("--dry-run", dry_run_, "Print the commands, and run nothing");
  flags.flag("--fresh", fresh_, "Set the study's earlier trials aside, where it would resume");
  flags.text("--table", "FILE", table_file_, "Replay this table's rows in place of a study");
  flags.text("--time", "COLUMN", time_column_, "With --table: the measured time [time]");
  flags.text("--unit", "UNIT", unit_, "With --table: the times' unit [the header's, else s]");
  flags.text("--columns", "A,B,...", columns_, "With --table: the parameters [as its header shows]");
  flags.text("--limit", "COLUMN<=VALUE", limit_, "With --table: a limit on a second measure");
  flags.fraction("--noise", noise_, "With --table: add this much noise to each run");
  flags.seed(seed_);
  flags.machine(machine_);
  flags.store(store_);
  flags.json(json_);
}

void StudyCommand::read_input() {
  if (study_file_.has_value() == table_file_.has_value())
    throw base::BadInput(study_file_ ? "both a study and a table are given" : "no study is given",
                         "name a study file, or --table FILE");
  if ((slurm_ || sbatch_) && (local_ || table_file_))
    throw base::BadInput("--slurm and --sbatch go with neither --local nor --table");
  if (table_file_) {
    if (command_) throw base::BadInput("a table is replayed, and takes no --command");
    if (dry_run_) throw base::BadInput("a table has no commands for --dry-run to print");
    study::TableOptions options{
        .time_column = time_column_, .fixed = fixed_, .unit = unit_, .columns = columns_};
    if (limit_) read_limit(*limit_, options);
    measurements_ = study::measurements_in(base::read_table(*table_file_), options, warn);
    return;
  }
  if (time_column_ || unit_ || columns_ || limit_ || noise_ > 0)
    throw base::BadInput("--time, --unit, --columns, --limit and --noise go with --table",
                         "a study has [objective] and [limit]");
  study_ = study::read_study(*study_file_, fixed_, warn, {}, command_.value_or(""));
  if (study_->recipe.command.empty())
    throw base::BadInput(*study_file_ + ":1: the study has no command",
                         "add one above the first table, such as: command = \"./solve --tile {tile}\"; or "
                         "give --command LINE");
  if (!output_files.empty()) spare_files_of(*study_, output_files);
}

std::unique_ptr<study::Runner> StudyCommand::make_runner() {
  if (measurements_)
    return std::make_unique<study::TableRunner>(*measurements_,
                                                study::Replay{parallel_.value_or(1), noise_, seed_});
  if (dry_run_) {
    return std::make_unique<study::DryRunner>(
        [this, built = std::string()](const study::Order& order) mutable {
          const std::vector<std::string> lines = lines_of(*problem().space.point_of(order.params));
          if (json_) return;
          if (lines.size() > 1 && std::exchange(built, lines.front()) != lines.front())
            fmt::print("{}\n", printable(built));
          fmt::print("{}\n", printable(lines.back()));
        });
  }
  if (slurm_ || sbatch_ || (!study_->sbatch.empty() && !local_)) return make_slurm_runner();
  journal_.emplace(store_, study_->recipe, machine(), fresh_, warn);
  return std::make_unique<study::LocalRunner>(*journal_, parallel_.value_or(1), warn);
}

std::unique_ptr<study::Runner> StudyCommand::make_slurm_runner() {
  std::vector<std::string> lines = study_->sbatch;
  if (sbatch_) lines.push_back(*sbatch_);
  const study::SbatchOptions options(lines);
  if (!base::find_program("sbatch"))
    throw base::Error("sbatch is not on the PATH",
                      "run this on a login node, or run the trials here with --local");
  journal_.emplace(store_, study_->recipe, study::slurm_place(options, machine_, warn), fresh_, warn);
  return std::make_unique<study::SlurmRunner>(*journal_, options, parallel_.value_or(default_batch_jobs),
                                              machine_, warn);
}

int StudyCommand::run() {
  read_input();
  try {
    const std::unique_ptr<study::Runner> runner = make_runner();
    if (journal_) journal_->note_goal(problem().goal);
    study::Loop loop(problem(), *runner);
    if (const size_t earlier = loop.history().trials().size(); earlier > 0)
      std::fprintf(stderr, "Resuming after %s; --fresh would start again.\n",
                   counted(earlier, "trial").c_str());
    const int status = drive(loop);
    if (journal_) forecast::watch_new_runs(store_, app(), machine(), warn);
    return status;
  } catch (const base::Interrupted& interrupted) {
    journal_.reset();
    std::fputs("Interrupted. The same command resumes the study.\n", stderr);
    die_of(interrupted.signal);
  }
}

void StudyCommand::advance(study::Loop& loop, study::Strategy& strategy, const study::Budget& budget,
                           const std::function<std::string()>& note) const {
  if (dry_run_) return loop.run(strategy, budget);
  Progress progress;
  std::set<Verdict> reported = {Verdict::ok, Verdict::stopped, Verdict::out_of_budget};
  loop.run(strategy, budget, [&](const study::History& history, const study::Outcome& outcome) {
    // The first of each kind shows a mistake in the study at once, and the tally counts the others.
    if (study_ && reported.insert(outcome.verdict).second) {
      progress.clear();
      warn(failure_text(outcome.order.params, outcome.detail, outcome.output));
    }
    const Trial* best = note ? nullptr : history.best();
    progress.show(fmt::format(
        "trial {}{}, {} spent; {}", history.trials().size(),
        budget.runs ? fmt::format(" of {}", *budget.runs) : "",
        base::format_duration(history.spent_seconds()),
        note   ? note()
        : best ? fmt::format("best {} with {}", value_text(*best->value), params_text(best->params))
               : "no result yet"));
  });
  progress.clear();
  const std::vector<Trial>& trials = loop.history().trials();
  if (study_ && !trials.empty() && !std::ranges::any_of(trials, &Trial::ok))
    warn("no trial succeeded; mend the cause, and add --fresh to run them again");
}

const study::Problem& StudyCommand::problem() const {
  return study_ ? study_->problem : measurements_->problem;
}

std::string StudyCommand::app() const {
  if (study_) return study_->recipe.app;
  const std::string name = std::filesystem::path(*table_file_).filename();
  return name == "-" ? "table" : name.substr(0, name.find('.', 1));
}

std::string StudyCommand::machine() const {
  if (machine_) return *machine_;
  // A login node need not be like the nodes that run the jobs.
  const auto of_jobs = journal_ ? study::machine_of_jobs(*journal_) : std::nullopt;
  return of_jobs ? *of_jobs : collector::default_machine();
}

std::string StudyCommand::value_text(double value) const {
  if (study_ && problem().goal.wall_time)
    return value < 1 || value >= 60 ? base::format_duration(value) : fmt::format("{:.3g}s", value);
  return study_ && study_->recipe.objective.feature.ends_with("bytes") ? bytes_text(value)
                                                                       : fmt::format("{:.5g}", value);
}

std::vector<std::string> StudyCommand::lines_of(const study::Point& point) const {
  if (!study_) return {};
  const study::Steps steps =
      study::steps_of(study_->recipe, problem().space.params_of(point), study::any_trial_folder);
  std::vector<std::string> lines;
  if (!steps.build.empty())
    lines.push_back(study::typed_line(steps.build, study::build_environment(study_->recipe, steps)));
  lines.push_back(study::typed_line(steps.command, steps.environment));
  return lines;
}

nlohmann::json StudyCommand::json_of_trials(const study::History& history) const {
  nlohmann::json trials = nlohmann::json::array();
  for (const Trial& trial : history.trials()) {
    nlohmann::json& entry = trials.emplace_back(params_fields(trial.params));
    if (dry_run_) {
      entry.update({{"status", nullptr}, {"value", nullptr}, {"commands", lines_of(trial.point)}});
      continue;
    }
    entry.update({{"status", name_of(status_of(trial.verdict))},
                  {"value", trial.value ? nlohmann::json(*trial.value) : nullptr},
                  {"verdict", name_of(trial.verdict)},
                  {"values", trial.values}});
    if (!trial.ok()) entry["detail"] = trial.detail;
    if (!trial.output.empty()) entry["output"] = trial.output;
    if (trial.limited) entry.update({{"limited", *trial.limited}, {"within_limit", trial.within_limit}});
  }
  return {{"trials", trials},
          {"spent_seconds", dry_run_ ? 0 : history.spent_seconds()},
          {"spent_core_hours", dry_run_ ? 0 : history.spent_core_hours()}};
}

void StudyCommand::print_tally(const study::History& history) const {
  std::map<Verdict, std::vector<const Trial*>> by_verdict;
  for (const Trial& trial : history.trials()) by_verdict[trial.verdict].push_back(&trial);
  const size_t all = history.trials().size();
  fmt::print("{} took {}.\n", counted(all, "trial"),
             study_ ? base::format_duration(history.spent_seconds())
                    : value_text(history.spent_seconds()) + " of the table's time");
  for (const auto& [verdict, trials] : by_verdict) {
    if (verdict == Verdict::ok) continue;
    const Trial& first = *trials.front();
    fmt::print("  {} {}{}\n", trials.size(), words_for(verdict),
               !study_ || verdict == Verdict::stopped
                   ? ""
                   : ", such as " + printable(failure_text(first.params, first.detail, first.output)));
  }
  if (all == 0) fmt::print("The budget ended before the first trial did.\n");
}

}  // namespace perfcast::cli
