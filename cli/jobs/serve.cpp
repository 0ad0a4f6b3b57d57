#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "scheduler/feed/service.h"

namespace perfcast::cli {
namespace {

using scheduler::Cycle;
using scheduler::Cycles;
using scheduler::LimitAdvice;
using scheduler::Seconds;

// Slurm's own pause between backfill passes.
constexpr double default_interval_seconds = 30;
constexpr double longest_interval_seconds = 3600;
constexpr size_t longest_name_shown = 24;

// Not in the working folder, as a feed that is started from elsewhere must find its journal.
std::filesystem::path default_state() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state && *state)
    return std::filesystem::path(state) / "perfcast";
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home ? home : "/") / ".local/state/perfcast";
}

std::set<std::string> names_in(const std::string& list) {
  const std::vector<std::string> names = base::split(list, ',');
  return {names.begin(), names.end()};
}

std::string time_text(Seconds seconds) {
  return seconds >= scheduler::no_limit ? "unlimited" : base::format_duration(static_cast<double>(seconds));
}

std::string shortened(const std::string& text) {
  size_t end = std::min(text.size(), longest_name_shown);
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // not inside a UTF-8 character
  return printable(text.substr(0, end)) + (end < text.size() ? "..." : "");
}

std::string note_on(const LimitAdvice& advice) {
  if (advice.queued.is_running()) return "has run for " + time_text(advice.queued.job.run);
  return advice.time_min > 0 ? "TimeMin " + time_text(advice.time_min)
                             : "left alone: " + printable(advice.why_not);
}

void print_jobs(const Cycle& cycle) {
  std::vector<std::vector<std::string>> rows = {
      {"job", "user", "name", "state", "CPUs", "request", "predicted", "90%", ""}};
  for (const LimitAdvice& advice : cycle.jobs) {
    const scheduler::Job& job = advice.queued.job;
    const scheduler::JobPrediction& prediction = advice.prediction;
    rows.push_back({shortened(job.id), printable(job.user), shortened(job.name),
                    advice.queued.is_pending() ? "pending" : "running", std::to_string(job.procs),
                    time_text(job.request), time_text(prediction.seconds),
                    advice.from_user ? "the user's own"
                                     : time_text(prediction.low) + " to " + time_text(prediction.high),
                    note_on(advice)});
  }
  fmt::print("{} (Slurm {}): {} pending or running, predicted from {} ended jobs\n",
             printable(cycle.controller.cluster), printable(cycle.controller.version), cycle.jobs.size(),
             cycle.jobs_learnt);
  if (!cycle.jobs.empty()) print_columns(rows, "llllrrrrl");
}

nlohmann::json json_of_advice(const LimitAdvice& advice) {
  const scheduler::QueuedJob& queued = advice.queued;
  const auto or_null = [](Seconds seconds) { return seconds > 0 ? nlohmann::json(seconds) : nullptr; };
  return {{"id", queued.job.id},
          {"tasks", queued.tasks},
          {"user", queued.job.user},
          {"name", queued.job.name},
          {"partition", queued.job.partition},
          {"account", queued.account},
          {"state", queued.is_pending() ? "pending" : "running"},
          {"procs", queued.job.procs},
          {"request", queued.job.request},
          {"elapsed", queued.job.run},
          {"seconds", advice.prediction.seconds},
          {"low", advice.prediction.low},
          {"high", advice.prediction.high},
          {"source", advice.from_user ? "user" : "model"},
          {"time_min", or_null(queued.time_min)},
          {"advised_time_min", or_null(advice.time_min)},
          {"skipped", advice.why_not.empty() ? nullptr : nlohmann::json(advice.why_not)}};
}

class JobsServe : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.flag("--apply", apply_, "Set TimeMin on pending jobs, and clear it on stopping [only advise]");
    flags.flag("--once", once_, "Stop after one cycle");
    flags.flag("--clear", clear_, "Only clear what a feed that was killed has left on pending jobs");
    flags.text("--model", "FILE", model_, "Start from this file of `jobs train` [learn from sacct]");
    flags.text("--partition", "LIST", partitions_, "Only the jobs of these partitions");
    flags.text("--account", "LIST", accounts_, "Only the jobs of these accounts");
    flags.flag("--user-predictions", users_predictions_,
               "Take a user's own from --comment=perfcast=DURATION");
    flags.duration("--interval", interval_, "The pause between cycles [30s]");
    flags.text("--state", "DIR", state_, "The folder for the journal [~/.local/state/perfcast]");
    flags.flag("--json", json_, "Stop after one cycle, and print one JSON document");
  }

  int run() override {
    if (apply_ && clear_)
      throw base::BadInput("--apply and --clear contradict each other", "give one of them");
    if (interval() > longest_interval_seconds)
      throw base::BadInput("--interval is above an hour",
                           "the feed has to see in time that it may not apply");
    const std::filesystem::path state = state_ ? std::filesystem::path(*state_) : default_state();
    if (const std::string saved = state / scheduler::feed_model_file;
        apply_ && std::filesystem::exists(saved)) {
      output_files.add_default("--state", saved, std::string(scheduler::job_model_magic));
      if (model_) output_files.spare_input("model", *model_);
    }
    const scheduler::ServiceOptions options{.feed = {.apply = apply_ || clear_,
                                                     .pilot = {names_in(partitions_), names_in(accounts_)},
                                                     .state = state,
                                                     .model = model_,
                                                     .takes_users_predictions = users_predictions_,
                                                     .interval = std::lround(interval())},
                                            .cycles = clear_           ? Cycles::none
                                                      : once_ || json_ ? Cycles::one
                                                                       : Cycles::until_stopped,
                                            .pause_seconds = interval()};
    scheduler::serve(
        options, warn, [this](const auto& change) { announce(change); },
        [this](const Cycle& cycle) { show(cycle); });
    if (json_) {
      document_["changes"] = changes_;
      print_json(document_);
    } else if (clear_ || (apply_ && once_)) {
      fmt::print("no pending job keeps a TimeMin from the feed, now that it has stopped\n");
    }
    return 0;
  }

 private:
  double interval() const { return interval_.value_or(default_interval_seconds); }

  void show(const Cycle& cycle) {
    const auto& refusal = cycle.controller.refusal;
    if (json_) {
      document_ = {{"cluster", cycle.controller.cluster},
                   {"version", cycle.controller.version},
                   {"can_apply", !refusal},
                   {"refusal", refusal ? nlohmann::json(refusal->what()) : nullptr},
                   {"jobs_learnt", cycle.jobs_learnt},
                   {"jobs", nlohmann::json::array()}};
      for (const LimitAdvice& advice : cycle.jobs) document_["jobs"].push_back(json_of_advice(advice));
      return;
    }
    print_jobs(cycle);
    if (apply_) return;
    fmt::print("  this is only advice; {}\n{}", refusal ? refusal->fix() : "--apply would set it",
               once_ ? "" : "\n");
    if (!once_) std::fflush(stdout);
  }

  // A closed output must not keep the feed from clearing, so this cannot throw.
  void announce(const scheduler::LimitChange& change) {
    if (json_) return changes_.push_back({{"id", change.id}, {"time_min", change.time_min}});
    std::printf("job %s of %s: TimeMin %s, limit %s\n", change.id.c_str(), printable(change.user).c_str(),
                change.time_min > 0 ? time_text(change.time_min).c_str() : "cleared",
                time_text(change.request).c_str());
    if (!once_ && !clear_) std::fflush(stdout);
  }

  bool apply_ = false;
  bool once_ = false;
  bool clear_ = false;
  bool users_predictions_ = false;
  std::optional<std::string> model_;
  std::string partitions_;
  std::string accounts_;
  std::optional<std::string> state_;
  std::optional<double> interval_;

  nlohmann::json document_;
  nlohmann::json changes_ = nlohmann::json::array();
};

}  // namespace

constinit const Subcommand jobs_serve_command = {
    "jobs serve", "Predict Slurm's pending and running jobs, and feed that to its backfill",
    "perfcast jobs serve --once\n"
    "  perfcast jobs serve --apply --partition short --model jobs.model",
    make<JobsServe>};

}  // namespace perfcast::cli
