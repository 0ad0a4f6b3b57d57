#include "cli/runs/live_eta.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <thread>
#include <utility>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/runs/eta_text.h"
#include "collector/printed/finder.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using forecast::Overrun;

// It looks each time the run has grown by a twentieth, within these limits.
constexpr double look_share = 0.05;
constexpr double shortest_look_seconds = 0.25;
constexpr double longest_terminal_look_seconds = 1;
constexpr double longest_log_look_seconds = 30;
// The job may fill every core, so looking takes at most this share of one.
constexpr double looking_cpu_share = 0.005;
// A log gets a line when the run has doubled or done another tenth, which makes about twenty in a run of
// days.
constexpr double log_line_share = 0.1;
constexpr double shortest_log_seconds = 2;
// Any program takes a moment to show its pace, and that needs no explaining.
constexpr double explaining_seconds = 2;
constexpr double patient_explaining_seconds = 30;  // where an estimate is on its way
// An overrun is told once it has been seen for this long, as first estimates jump.
constexpr double overrun_patience_seconds = 1;

class EtaReporter {
 public:
  EtaReporter(const std::filesystem::path& store, const collector::OutputTap& tap)
      : tap_(tap), reader_(store) {
    if (tap.copy() >= 0) finder_.emplace().watch(getppid(), tap.copy());
  }

  // Returns the seconds until the next look.
  double look(const collector::RunningJob& job) {
    // The run starts anew when its srun leaves the queue.
    if (std::exchange(started_, job.run.started) != job.run.started) next_line_ = 0;
    const forecast::Estimate estimate =
        reader_.read(job, finder_ ? finder_->printed() : collector::Printed{});
    if (const auto& own = estimate.projected.projection; own && !own->doubt.empty() && !estimate.precedent) {
      show_none({.projected = {.reason = own->doubt}}, job.elapsed);
    } else if (estimate.time && estimate.time->high <= job.elapsed) {
      show_none({.projected = {.reason = "it has run past its projected end"}}, job.elapsed);
    } else if (estimate.time) {
      show(estimate, job);
      check_limit(*estimate.time, job);
    } else {
      show_none(estimate, job.elapsed);
    }
    return std::clamp(look_share * job.elapsed, shortest_look_seconds,
                      on_terminal_ ? longest_terminal_look_seconds : longest_log_look_seconds);
  }

 private:
  void say(const std::string& line) const { tap_.say("perfcast: " + printable(line)); }

  void show_none(const forecast::Estimate& estimate, double elapsed) {
    if (!silent_since_) silent_since_ = elapsed;
    if (on_terminal_) tap_.keep(fmt::format("perfcast: {} so far, no ETA yet", format_duration(elapsed)));
    if (has_explained_ ||
        elapsed - *silent_since_ < (estimate.projected.prospect == forecast::Prospect::likely
                                        ? patient_explaining_seconds
                                        : explaining_seconds))
      return;
    has_explained_ = true;
    say((has_shown_ ? "no ETA now: " : "no ETA yet: ") + estimate.projected.reason +
        (estimate.projected.fix.empty() ? "" : "; if that stays so, " + estimate.projected.fix));
  }

  void show(const forecast::Estimate& estimate, const collector::RunningJob& job) {
    const forecast::Interval& eta = *estimate.time;
    silent_since_.reset();
    has_shown_ = true;
    if (!is_script_) is_script_ = collector::runs_script(getppid());
    const bool is_of_a_step = *is_script_ && !estimate.precedent && estimate.model_weight == 0;
    const char* scope = is_of_a_step ? "; more steps may follow" : "";
    const std::string left = fmt::format(
        "{} left ({:g}%: {}), ETA {}", format_duration(eta.median - job.elapsed),
        100 * forecast::usual_confidence, interval_text(eta, job.elapsed), end_text(eta, job.elapsed));
    if (on_terminal_) {
      tap_.keep(fmt::format("perfcast: {} done, {}{}{}", done_text(eta, job.elapsed), left, scope,
                            warned_limit_ ? ", over its limit" : ""));
    } else if (job.elapsed >= next_line_) {
      say(fmt::format("{} done after {}, {}, from {}{}", done_text(eta, job.elapsed),
                      format_duration(job.elapsed), left, forecast::describe_basis(estimate), scope));
      next_line_ =
          job.elapsed + std::max(std::min(job.elapsed, log_line_share * eta.median), shortest_log_seconds);
    }
  }

  // It warns once for each limit, and takes the warning back only when the job is clear of it.
  void check_limit(const forecast::Interval& eta, const collector::RunningJob& job) {
    limits_.refresh({job}, overrun_since_ && !warned_limit_);
    const std::optional<collector::TimeLimit> limit = limits_.of(job);
    const Overrun overrun = limit ? forecast::overrun_of(eta, *limit) : Overrun::no;
    if (overrun == Overrun::no && warned_limit_) {
      say(limit ? "the job should now end within " + limit_text(*limit) : "the job now has no known limit");
      warned_limit_.reset();
    }
    if (overrun < Overrun::likely) {
      overrun_since_.reset();
      return;
    }
    if (!overrun_since_) overrun_since_ = job.elapsed;
    if (warned_limit_ == limit->given || job.elapsed - *overrun_since_ < overrun_patience_seconds) return;
    warned_limit_ = limit->given;
    say(fmt::format("warning: the job {}; it needs {}", overrun_text(eta, *limit), enough_text(eta, *limit)));
  }

  const collector::OutputTap& tap_;
  bool on_terminal_ = isatty(STDERR_FILENO);
  forecast::EtaReader reader_;
  std::optional<collector::ProgressFinder> finder_;
  collector::TimeLimits limits_;
  double started_ = 0;
  double next_line_ = 0;
  std::optional<double> silent_since_ = 0;
  bool has_explained_ = false;
  bool has_shown_ = false;
  std::optional<bool> is_script_;
  std::optional<double> overrun_since_;
  std::optional<double> warned_limit_;
};

}  // namespace

void report_eta(const std::filesystem::path& store, const std::filesystem::path& run_folder,
                const collector::OutputTap& tap) {
  EtaReporter reporter(store, tap);
  double last_cost = 0;
  for (double pause = shortest_look_seconds;;) {
    std::this_thread::sleep_for(std::chrono::duration<double>(pause));
    const std::clock_t before = std::clock();
    const std::optional<collector::RunningJob> job = collector::find_running_job(run_folder);
    if (!job) return;
    pause = reporter.look(*job);
    // The smaller of two, as one look also reads the model.
    const double cost = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    pause = std::max(pause, std::min(cost, last_cost) / looking_cpu_share);
    last_cost = cost;
  }
}

}  // namespace perfcast::cli
