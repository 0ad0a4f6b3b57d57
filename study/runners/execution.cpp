#include "study/runners/execution.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>

#include "base/duration.h"
#include "base/number.h"
#include "base/stop_signals.h"
#include "collector/job/record.h"
#include "collector/store/run_folder.h"
#include "instrument/trace/success.h"
#include "study/recipe/absent.h"
#include "study/recipe/masking.h"
#include "study/recipe/measure.h"
#include "study/recipe/pipefail.h"
#include "study/recipe/placeholders.h"
#include "study/runners/hopeless.h"
#include "study/runners/probe_trial.h"
#include "study/runners/workspace.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;
using base::Status;
using collector::Ending;

constexpr double no_limit = std::numeric_limits<double>::infinity();

std::vector<std::string> shell(const std::string& line) { return {"/bin/sh", "-c", line}; }

// `output` is the file to which the line writes.
base::Command strict_shell(const std::string& line, const fs::path& output, LineRole role = LineRole::work) {
  return {shell(with_pipefail(line, output, role)), {}, output};
}

// "" for a success.
std::string failure_of(const Ending& ending) {
  if (ending.status == Status::timeout) return "ran longer than " + base::format_duration(ending.seconds);
  if (ending.signal != 0)
    return fmt::format("died of signal {} ({})", ending.signal, strsignal(ending.signal));
  return ending.exit_status == 0 ? "" : fmt::format("exited with {}", ending.exit_status);
}

Ending run_unrecorded(const base::Command& command, double timeout_seconds) {
  fs::remove(command.output);
  collector::ChildJob job(command);
  Ending ending = collector::supervise(job, timeout_seconds);
  if (ending.interruption != 0) throw base::Interrupted(ending.interruption);
  return ending;
}

struct TrialReadings {
  Reading objective;
  std::optional<Reading> second;
  std::optional<Reading> limited;
};

class Execution {
 public:
  Execution(const fs::path& folder, const base::Warn& warn, const std::string& machine)
      : folder_(folder),
        assignment_(take_assignment(folder)),
        workspace_(assignment_, folder),
        steps_(steps_of(recipe(), order().params, workspace_.trial_files())),
        outcome_{assignment_.order},
        warn_(warn) {
    if (!machine.empty()) assignment_.machine = machine;
  }

  Outcome run() {
    fs::current_path(workspace_.folder());
    setenv("PWD", workspace_.folder().c_str(), 1);
    outcome_.cores = order().cores.value_or(1);
    for (const auto& [name, value] : steps_.environment) setenv(name.c_str(), value.c_str(), 1);
    if (!steps_.build.empty()) build();
    if (order().closeness) {
      if (is_ok()) probe();
      return outcome_;
    }
    for (size_t i = 0; i < recipe().warmup && is_ok(); ++i) warm_up();
    for (size_t i = 0; i < (order().again ? 1 : recipe().repeats) && is_ok(); ++i) measure();
    return outcome_;
  }

 private:
  const Order& order() const { return assignment_.order; }
  const Recipe& recipe() const { return assignment_.recipe; }
  bool is_ok() const { return outcome_.verdict == Verdict::ok; }

  void fail(Verdict verdict, const std::string& detail, const fs::path& output) {
    outcome_.verdict = verdict;
    outcome_.detail = secrets_of(recipe()).masked(detail);
    outcome_.output = output;
  }

  // Training takes runs with one command for repeats, so it has the variables and not the trial's own folder.
  base::Run new_run() const {
    const Steps steps = steps_of(recipe(), order().params, any_trial_folder);
    const std::string id = base::new_run_id();
    note_run(folder_, id);
    return {.id = id,
            .app = recipe().app,
            .machine = assignment_.machine,
            .started = base::seconds_since_1970(),
            .params = order().params,
            .command = shell(typed_line(steps.command, steps.environment))};
  }

  // A trial that ends before its first measured run is a run in the store all the same.
  void record_early_end(Status status, double seconds) const {
    base::Run run = new_run();
    run.status = status;
    run.seconds = seconds;
    collector::publish(collector::open_run_folder(assignment_.store, run), {run});
  }

  void build() {
    const fs::path output = folder_ / "build.txt";
    std::optional<std::string> failure = workspace_.reuse_build(output);
    if (!failure) {
      workspace_.begin_build();
      failure = failure_of(run_unrecorded(strict_shell(steps_.build, output),
                                          recipe().build_timeout_seconds.value_or(no_limit)));
      workspace_.end_build(output, *failure);
    }
    if (failure->empty()) return;
    fail(Verdict::build_failed, "its build " + *failure, output);
    if (!order().closeness) record_early_end(Status::failed, 0);
  }

  // The nearest of the limits on the next run, and what it means to reach it.
  std::pair<double, Verdict> time_limit(bool is_measured) const {
    return std::min(
        {std::pair(recipe().timeout_seconds.value_or(no_limit), Verdict::timed_out),
         std::pair(is_measured ? order().cutoff_seconds.value_or(no_limit) : no_limit, Verdict::stopped),
         std::pair(order().budget_seconds.value_or(no_limit) - outcome_.spent_seconds,
                   Verdict::out_of_budget)});
  }

  void account(const Ending& ending, Verdict at_limit) {
    outcome_.spent_seconds += ending.seconds;
    outcome_.output = output();
    if (ending.status == Status::ok) return;
    if (ending.status != Status::timeout && ending.signal == 0 &&
        std::ranges::binary_search(recipe().success, ending.exit_status))
      return;
    fail(ending.status == Status::timeout ? at_limit : Verdict::crashed, "it " + failure_of(ending),
         output());
  }

  void warm_up() {
    const auto [seconds, at_limit] = time_limit(false);
    const Ending ending = run_unrecorded(strict_shell(steps_.command, output()), seconds);
    account(ending, at_limit);
    if (is_ok()) return;
    outcome_.seconds.push_back(ending.seconds);
    record_early_end(ending.status, ending.seconds);
  }

  void probe() {
    if (!recipe().success.empty())
      setenv(trace::success_variable, fmt::format(" {} ", fmt::join(recipe().success, " ")).c_str(), 1);
    if (!order().cores) outcome_.cores = threads();
    probe_trial(assignment_, steps_.command, output(), warn_, outcome_);
  }

  void measure() {
    const auto [seconds, at_limit] = time_limit(true);
    fs::remove(output());
    std::ofstream(folder_ / run_start_file) << '\n';
    const TrialReadings readings = prepare_readings();
    std::optional<HopelessWatch> hopeless;

    collector::RecordOptions options{.store = assignment_.store, .timeout_seconds = seconds};
    options.words = strict_shell(steps_.command, output()).words;
    options.unattended = {
        output(), [&, verdict = at_limit](const Ending& ending, const collector::Profile& profile) {
          if (ending.interruption != 0) return ending.status;
          if (ending.status == Status::timeout) outcome_.forecast = hopeless->forecast();
          account(ending, outcome_.forecast ? Verdict::stopped : verdict);
          if (outcome_.forecast)
            outcome_.detail = fmt::format("it was stopped after {}, with an ETA of {}",
                                          base::format_duration(ending.seconds),
                                          base::format_duration(outcome_.forecast->seconds));
          outcome_.seconds.push_back(ending.seconds);
          if (!order().cores) outcome_.cores = std::max(profile.ranks, 1) * threads();
          if (!is_ok()) return ending.status;
          fs::remove(folder_ / run_start_file);
          if (const auto held = hopeless->has_held(ending.seconds); held && outcome_.eta_held != false)
            outcome_.eta_held = held;
          judge(readings, ending.seconds, profile);
          return status_of(outcome_.verdict);
        }};
    hopeless.emplace(order(), folder_ / "eta", options);
    const Ending ending = collector::record(new_run(), options, warn_).ending;
    if (ending.interruption != 0) throw base::Interrupted(ending.interruption);
  }

  TrialReadings prepare_readings() const {
    base::Params values = with_otherwise(recipe(), with_real_values(recipe(), order().params));
    values[trial_dir] = workspace_.trial_files();
    TrialReadings readings{{recipe().objective, values}};
    if (recipe().second_objective) readings.second.emplace(*recipe().second_objective, values);
    if (recipe().limited) readings.limited.emplace(*recipe().limited, values);
    return readings;
  }

  void judge(const TrialReadings& readings, double seconds, const collector::Profile& profile) {
    try {
      outcome_.values.push_back(readings.objective.take(seconds, output(), profile));
      if (readings.second)
        outcome_.second_values.push_back(readings.second->take(seconds, output(), profile));
      if (readings.limited) {
        // The mean, of the repeats so far.
        outcome_.limited =
            std::lerp(outcome_.limited.value_or(0), readings.limited->take(seconds, output(), profile),
                      1.0 / static_cast<double>(outcome_.values.size()));
      }
    } catch (const base::Error& fault) {
      return fail(Verdict::no_value, fault.what(), output());
    }
    if (steps_.check.empty()) return;
    base::Command check = strict_shell(steps_.check, folder_ / "check.txt", LineRole::check);
    check.environment = {{"PERFCAST_OUTPUT", output()}};
    const std::string failure =
        failure_of(run_unrecorded(check, recipe().build_timeout_seconds.value_or(no_limit)));
    if (!failure.empty()) fail(Verdict::check_failed, "its check " + failure, check.output);
  }

  static double threads() {
    const char* setting = std::getenv("OMP_NUM_THREADS");
    return std::max(base::parse_number(setting ? setting : "").value_or(1), 1.0);
  }

  fs::path output() const { return folder_ / "output.txt"; }

  fs::path folder_;
  Assignment assignment_;
  Workspace workspace_;
  Steps steps_;
  Outcome outcome_;
  const base::Warn& warn_;
};

}  // namespace

void execute(const fs::path& trial_folder, const base::Warn& warn, const std::string& machine) {
  const fs::path folder = fs::absolute(trial_folder);
  if (read_outcome(folder)) return;
  // No trial may take the driver's input, or wait for a terminal's.
  if (!std::freopen("/dev/null", "r", stdin)) throw base::Error("cannot open /dev/null");
  write_outcome(folder, Execution(folder, warn, machine).run());
}

}  // namespace perfcast::study
