#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/number.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/runs/diff/output.h"
#include "cli/subcommands.h"
#include "collector/command/naming.h"
#include "collector/command/secrets.h"
#include "collector/gate/repeats.h"
#include "collector/gate/stored.h"

namespace perfcast::cli {
namespace {

using collector::Baseline;
using collector::Sample;
using collector::Sides;

double parse_slowdown(const std::string& text) {
  const bool is_percent = text.ends_with('%');
  const double number =
      base::parse_number(base::trimmed(text.substr(0, text.size() - is_percent))).value_or(-1);
  // 1.1 and 10 may both be meant for 10%, and would let nearly all pass.
  if (number < 0 || (!is_percent && number >= 1))
    throw base::BadInput("--fail-above: " + text + " is not a share of the time", "write it as 10% or 0.1");
  return is_percent ? number / 100 : number;
}

void show_failed_output(const std::string& output) {
  if (!output.empty()) std::fprintf(stderr, "%s%s", output.c_str(), output.ends_with('\n') ? "" : "\n");
}

class Diff : public StoreCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("BEFORE", "", choice_.first, "A run's id, or its start [the run of that app before AFTER]");
    flags.text("AFTER", "", choice_.second, "The run to compare with it [the latest of that app]");
    flags.text("--app", "NAME", choice_.selection.app, "Take this app's latest runs, or so name a command's");
    flags.flag("--all", all_, "List every difference");
    flags.text("--fail-above", "PERCENT", limit_,
               "Exit with 1 on a slowdown beyond this and the noise, or if a run did not succeed");
    flags.choice("--measure", measure_, {collector::clock_names.begin(), collector::clock_names.end()},
                 "The time to compare [wall]");
    flags.text("--baseline", "BASELINE", baseline_, "Compare with the runs under this name, or in FILE.json");
    flags.text("--save-baseline", "BASELINE", saved_name_,
               "Keep the new runs under this name, or in FILE.json, unless the gate fails");
    flags.text("--against", "LINE", old_line_, "The old command, to run in turns with the new one after --");
    flags.count("--repeats", repeats_.count,
                "Runs on each side [1 from the store, 10 of a command, or pairs until it is clear]");
    flags.duration("--budget", repeats_.budget_seconds,
                   "Start no more runs after this long [10m, or none with --repeats]");
    flags.duration("--timeout", repeats_.timeout_seconds, "Stop a run after this long, and fail");
    flags.params(params_, "A parameter of the command's runs");
    declare_store_flags(flags);
    flags.job(command_);
  }

  int run() override {
    check_flags();
    if (limit_) gate_.limit = parse_slowdown(*limit_);
    gate_.clock = choice_.clock = measure_ == "cpu" ? collector::Clock::cpu : collector::Clock::wall;
    choice_.selection.machine = machine_;
    choice_.repeats = repeats_.count.value_or(1);
    choice_.is_for_gate = limit_ || saved_name_;
    repeats_.store = choice_.store = store_;
    if (saved_name_ && collector::names_baseline_file(*saved_name_)) {
      output_files.add("--save-baseline", *saved_name_);
      output_files.spare_stores(store_);
    }
    if (saved_name_) saved_.emplace(store_, *saved_name_);
    try {
      return is_only_saving() ? only_save() : compare_sides();
    } catch (const base::Interrupted& interrupted) {
      die_of(interrupted.signal);
    }
  }

 private:
  bool is_only_saving() const { return saved_name_ && !baseline_ && !old_line_ && !limit_; }

  void check_flags() const {
    const auto refuse_if = [](bool is_wrong, const char* what, const char* fix) {
      if (is_wrong) throw base::BadInput(what, fix);
    };
    refuse_if(baseline_ && old_line_, "--baseline and --against both give the old side", "leave one out");
    refuse_if(old_line_ && base::trimmed(*old_line_).empty(), "--against is empty", "give the old command");
    if (!command_.empty()) {
      refuse_if(choice_.first.has_value(), "both a run and a command are given", "leave one out");
      refuse_if(!baseline_ && !old_line_ && !is_only_saving(), "there is nothing to compare the command with",
                "give --against 'OLD COMMAND' or --baseline NAME");
      return;
    }
    refuse_if(old_line_ || repeats_.budget_seconds || repeats_.timeout_seconds || !params_.empty(),
              "--against, --budget, --timeout and --param need a command to run",
              "put it last: perfcast diff --against 'OLD COMMAND' -- NEW COMMAND...");
    refuse_if(choice_.second && (baseline_ || is_only_saving()),
              "a baseline goes with one run, and two are named",
              "name the last of its repeats, and give --repeats");
  }

  base::Run job_of(const std::vector<std::string>& command) const {
    return {.app = choice_.selection.app.value_or(collector::default_app(command)),
            .machine = machine_ ? *machine_ : collector::default_machine(),
            .params = params_,
            .command = command};
  }

  Sides gather() const {
    if (old_line_)
      return run_pairs(job_of(collector::command_of_line(*old_line_)), job_of(command_), gate_, repeats_);
    if (!baseline_) return stored_sides(choice_, warn);
    const Baseline baseline(store_, *baseline_);
    if (command_.empty()) return stored_against(baseline, choice_, warn);
    base::Run as_stored = job_of(command_);
    collector::mask_secrets(as_stored);
    return {baseline.sample_like(as_stored), run_repeats(job_of(command_), repeats_)};
  }

  int only_save() const {
    const Sample sample =
        command_.empty() ? stored_sample(choice_, warn) : run_repeats(job_of(command_), repeats_);
    nlohmann::json said;
    save(sample, said);
    if (json_) print_json(said);
    return 0;
  }

  int compare_sides() const {
    const Sides sides = gather();
    const collector::ProfiledRun& before = sides.before.typical;
    const collector::ProfiledRun& after = sides.after.typical;
    const collector::Comparison comparison = compare(before, after, noise_of(sides, collector::Clock::wall));
    const collector::Judgement judgement = judge(sides, gate_);
    const bool is_of_samples = baseline_ || old_line_ || repeats_.count || !measure_.empty();
    nlohmann::json said;
    if (json_) {
      said = json_of_comparison(before, after, comparison);
      if (is_of_samples || limit_) said["gate"] = json_of_judgement(sides, judgement);
    } else {
      if (is_of_samples && judgement.change) {
        print_samples(sides, judgement);
      } else {
        print_verdict(before, after, comparison);
      }
      print_changes(comparison, all_);
      if (is_of_samples || limit_) print_judgement(judgement);
    }
    const bool fails = !judgement.passes() && (limit_ || saved_ || !command_.empty());
    // Runs that may be slower must not become what the next are held to.
    if (saved_ && judgement.verdict == collector::GateVerdict::within)
      save(sides.after, said);
    else if (saved_ && !fails)
      warn("no baseline is saved, as these runs may be slower");
    if (json_) print_json(said);
    return fails ? 1 : 0;
  }

  void save(const Sample& sample, nlohmann::json& said) const {
    saved_->save(sample, gate_.clock, warn);
    const std::string& app = sample.typical.run.app;
    const double seconds = median_seconds(sample, gate_.clock);
    said["saved"] = {
        {"file", saved_->file()}, {"app", app}, {"runs", sample.runs.size()}, {"seconds", seconds}};
    if (!json_)
      fmt::print("saved {} of {}, with a median of {}, in {}\n", counted(sample.runs.size(), "run"),
                 printable(app), fine_duration(seconds), printable(saved_->file().string()));
  }

  collector::RunChoice choice_;
  collector::RepeatOptions repeats_{.warn = warn, .show_failure = show_failed_output};
  collector::Gate gate_;
  std::optional<std::string> limit_;
  std::string measure_;
  std::optional<std::string> baseline_;
  std::optional<std::string> saved_name_;
  std::optional<Baseline> saved_;
  std::optional<std::string> old_line_;
  base::Params params_;
  std::vector<std::string> command_;
  bool all_ = false;
};

}  // namespace

constinit const Subcommand diff_command = {
    "diff", "Show what changed between two runs, and fail on a slowdown if asked",
    "perfcast diff 3f9c02aa 81d04e77\n"
    "  perfcast diff --app lulesh --fail-above 10%\n"
    "  perfcast diff --fail-above 10% --against 'old/lulesh -s 30' -- new/lulesh -s 30\n"
    "  perfcast diff --save-baseline main -- ./lulesh -s 30\n"
    "  perfcast diff --baseline main --fail-above 10% --measure cpu -- ./lulesh -s 30",
    make<Diff>};

}  // namespace perfcast::cli
