#include "cli/runs/live_eta.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/runs/checkpoint_alarm.h"
#include "cli/runs/eta_text.h"
#include "cli/runs/stall_text.h"
#include "collector/job/process_state.h"
#include "collector/printed/finder.h"
#include "forecast/running/looking.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using forecast::Overrun;

constexpr double longest_terminal_look_seconds = 1;
// A log gets a line when the run has doubled or done another tenth, which makes about twenty in a run of
// days.
constexpr double log_line_share = 0.1;
constexpr double shortest_log_seconds = 2;
// Any program takes a moment to show its pace, and that needs no explaining.
constexpr double explaining_seconds = 2;
constexpr double patient_explaining_seconds = 30;  // where an estimate is on its way
// An overrun is told once it has been seen for this long, as first estimates jump.
constexpr double overrun_patience_seconds = 1;

// The job's first process is its owner's child.
bool is_job_a_script() {
  return std::ranges::any_of(base::descendants(getppid()), [](const base::Process& process) {
    return process.parent == getppid() && collector::is_shell_process(process.id);
  });
}

class EtaReporter {
 public:
  EtaReporter(const std::filesystem::path& store, const std::optional<forecast::Checkpoint>& checkpoint,
              const collector::OutputTap& tap)
      : tap_(tap), reader_(store) {
    if (checkpoint) alarm_.emplace(*checkpoint, [this](const std::string& line) { say(line); });
    if (tap.copy() >= 0) finder_.emplace().watch(getppid(), tap.copy());
  }

  forecast::NextLook look(const collector::RunningJob& job) {
    // The run starts anew when its srun leaves the queue.
    if (std::exchange(started_, job.run.started) != job.run.started) next_line_ = 0;
    std::optional<forecast::Interval> whole;
    try {
      if (!tell_of_stall(job) && !has_failed_) whole = tell_eta(job);
    } catch (const std::exception& fault) {
      has_failed_ = true;
      tap_.keep("");
      say(std::string("warning: no more ETA: ") + fault.what());
    }
    forecast::NextLook next{forecast::usual_pause(job.elapsed)};
    if (on_terminal_) next.wanted = std::min(next.wanted, longest_terminal_look_seconds);
    try {
      if (alarm_) next.latest = alarm_->look(job, limits_, whole);
    } catch (const std::exception& fault) {
      alarm_.reset();
      say(std::string("warning: no signal to checkpoint will be sent: ") + fault.what());
    }
    return next;
  }

 private:
  void say(const std::string& line) const { tap_.say("perfcast: " + printable(line)); }

  // Returns whether there is one.
  bool tell_of_stall(const collector::RunningJob& job) {
    const std::optional<forecast::Stall> stall = forecast::noted_stall(job.folder);
    if (stalled_since_ && (!stall || stall->since != *stalled_since_)) {
      say("the job goes on, after a pause of up to " + format_duration(job.elapsed - *stalled_since_));
      stalled_since_.reset();
    }
    if (!stall) return false;
    if (on_terminal_) tap_.keep("perfcast: " + quiet_text(*stall, job.elapsed));
    // One that was working may yet come to wait.
    const bool is_working = forecast::is_still_working(*stall);
    const bool is_new = !std::exchange(stalled_since_, stall->since);
    if (is_new || (!has_warned_of_stall_ && !is_working)) {
      say(fmt::format(
          "{} {}: {}",
          is_working ? "the job is busy, but has shown" : "warning: the job may have stalled, with",
          quiet_text(*stall, job.elapsed), ranks_text(*stall)));
      has_warned_of_stall_ = !is_working;
    }
    return true;
  }

  // Returns the time of the whole job, where the estimate is of that.
  std::optional<forecast::Interval> tell_eta(const collector::RunningJob& job) {
    const forecast::Estimate estimate =
        reader_.read(job, finder_ ? finder_->printed() : collector::Printed{});
    const std::optional<forecast::Projection>& own = estimate.projected.projection;
    if (own && !own->doubt.empty() && !estimate.precedent) {
      show_none({.projected = {.reason = own->doubt}}, job.elapsed);
    } else if (estimate.time && estimate.time->high <= job.elapsed) {
      show_none({.projected = {.reason = "it has run past its projected end"}}, job.elapsed);
    } else if (estimate.time) {
      if (!is_script_) is_script_ = is_job_a_script();
      const bool is_projection_alone = !estimate.precedent && estimate.model_weight == 0;
      // A pattern of the user's is taken to cover the whole script.
      show(estimate, job, *is_script_ && is_projection_alone && finder_);
      check_limit(*estimate.time, job);
      if (!is_projection_alone || (!*is_script_ && own && !own->inside)) return estimate.time;
    } else {
      show_none(estimate, job.elapsed);
    }
    return std::nullopt;
  }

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

  void show(const forecast::Estimate& estimate, const collector::RunningJob& job, bool is_of_a_step) {
    const forecast::Interval& eta = *estimate.time;
    silent_since_.reset();
    has_shown_ = true;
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
  std::optional<CheckpointAlarm> alarm_;
  bool has_failed_ = false;
  std::optional<double> stalled_since_;
  bool has_warned_of_stall_ = false;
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

void report_eta(const std::filesystem::path& store, const std::optional<forecast::Checkpoint>& checkpoint,
                const std::filesystem::path& run_folder, const collector::OutputTap& tap) {
  EtaReporter reporter(store, checkpoint, tap);
  forecast::keep_looking(run_folder,
                         [&](const collector::RunningJob& job, double) { return reporter.look(job); });
}

}  // namespace perfcast::cli
