#include "collector/job/job.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/proc_file.h"
#include "collector/command/launchers.h"
#include "collector/job/job_signal.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/system_features.h"

namespace perfcast::collector {
namespace {

constexpr double launcher_grace_seconds = 5;
constexpr double stop_poll_seconds = 0.005;
// A process in an uninterruptible call, as on a hung file system, may never end.
constexpr double longest_stop_seconds = 30;
constexpr double output_poll_seconds = 0.1;
// For the output of a job that was made to end. The relay delivers what is left after that, in its own time.
constexpr double last_output_seconds = 2;

bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

// Until a process is reaped, its totals include those of the children that it waited for.
std::map<std::string, double> io_totals(pid_t id) {
  std::map<std::string, double> totals;
  for (const auto& [label, name] :
       {std::pair("rchar:", trace::read_bytes), std::pair("wchar:", trace::written_bytes)}) {
    if (const auto bytes = base::proc_field(fmt::format("/proc/{}/io", id), label))
      totals[name] = static_cast<double>(*bytes);
  }
  return totals;
}

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

// The relay has met a write error in the job's place, so the job's own success says nothing.
void fail_for_lost_output(const OutputTap& tap, Ending& ending) {
  if (ending.status != base::Status::ok) return;
  if (tap.has_lost_reader()) {
    ending.status = base::Status::killed;
    ending.signal = SIGPIPE;
  } else if (tap.lost_by() != 0) {
    ending.status = base::Status::failed;
    ending.exit_status = 1;
  }
}

}  // namespace

ChildJob::ChildJob(const base::Command& command, const TapOptions& tap, const base::Warn& warn)
    : started_(base::seconds_since_1970()), start_(std::chrono::steady_clock::now()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // Orphans stay our descendants, where stop() finds them.
  base::Command launch = with_variables_exported(command);
  try {
    if (tap.is_wanted()) tap_.emplace(tap, launch);
  } catch (const base::Error& fault) {
    if (warn) warn(std::string(fault.what()) + "; the job is not followed");
  }
  if (command.environment.contains(trace::folder_variable)) {
    trace_folder_ = command.environment.at(trace::folder_variable);
    meter_.emplace(trace_folder_);
  }
  first_ = base::start(launch, relay_.original_mask());
  if (tap_) tap_->job_has_started();
  if (meter_) meter_->follow(first_);
}

double ChildJob::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() -
         steps_.wait_seconds;
}

void ChildJob::reap() {
  for (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
       info = {}) {
    Ending ending{.seconds = elapsed()};
    if (info.si_pid == first_) ending.usage = io_totals(first_);
    int status = 0;
    rusage usage{};
    wait4(info.si_pid, &status, 0, &usage);
    if (info.si_pid != first_) continue;
    ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    // A job that was asked to end has not done its work, however politely it exits.
    ending.status = ending.signal || interruption_ ? base::Status::killed
                    : ending.exit_status           ? base::Status::failed
                                                   : base::Status::ok;
    ending.usage[trace::cpu_seconds] = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    ending.usage[trace::peak_memory_bytes] = static_cast<double>(usage.ru_maxrss) * 1024;
    ending_ = ending;
  }
}

std::vector<base::Process> ChildJob::processes() const {
  std::vector<base::Process> all = base::descendants(getpid());
  std::erase_if(all, [&](const base::Process& process) { return tap_ && process.id == tap_->relay(); });
  return all;
}

// A slow reader, such as a pager, holds us as it would have held the job: until someone asks us to end.
void ChildJob::finish_output(double seconds) {
  for (const double until = elapsed() + seconds;
       tap_ && !tap_->finish(output_poll_seconds) && elapsed() < until;) {
    if (asks_to_end(relay_.relay_next(0, 0))) return;
  }
}

// A script may go on after a step was killed, and end well.
void ChildJob::finish_metering(Ending& ending) {
  if (!meter_) return;
  meter_.reset();
  ending.is_out_of_memory = std::ranges::any_of(read_memory_logs(trace_folder_), &NodeMemory::was_killed);
  if (ending.is_out_of_memory) ending.status = base::Status::killed;
}

std::optional<Ending> ChildJob::wait(double seconds) {
  for (double until = elapsed() + seconds; !ending_ && elapsed() < until; reap()) {
    const int signal = relay_.relay_next(first_, until - elapsed());
    // As from sbatch --signal or scancel --signal, on which a job may save its state and end well.
    if ((signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGXCPU) && std::getenv("SLURM_JOB_ID") &&
        !trace_folder_.empty())
      note_signalled(trace_folder_);
    if (!asks_to_end(signal)) continue;
    if (interruption_ == 0) until = 0;
    interruption_ = signal;
  }
  if (ending_) finish_metering(*ending_);
  if (ending_) finish_output(interruption_ ? last_output_seconds : INFINITY);
  if (ending_ && tap_) fail_for_lost_output(*tap_, *ending_);
  const double known_wait = std::exchange(steps_, steps_in(trace_folder_)).wait_seconds;
  if (ending_) ending_->seconds -= steps_.wait_seconds - known_wait;
  if (ending_ && steps_.any) ending_->usage.clear();  // It is srun's own.
  return ending_;
}

Ending ChildJob::stop(double grace_seconds) {
  const double asked = elapsed();
  relay_.dismiss_witness();
  if (tap_) tap_->dismiss_reporter();
  // Only once: what the job starts from here on, such as a handler's commands, is its way of ending.
  for (const base::Process& process : processes()) {
    kill(process.id, SIGTERM);
    kill(process.id, SIGCONT);
  }
  for (auto left = processes(); !left.empty(); left = processes()) {
    const double waited = elapsed() - asked;
    if (waited > longest_stop_seconds) break;
    for (const base::Process& process : left) {
      if (waited > grace_seconds + (is_launcher(process.name) ? launcher_grace_seconds : 0))
        kill(process.id, SIGKILL);
    }
    relay_.relay_next(0, stop_poll_seconds);
    reap();
  }
  finish_output(last_output_seconds);
  Ending ending = ending_.value_or(Ending{.status = base::Status::killed, .signal = SIGKILL});
  finish_metering(ending);
  ending.seconds = asked;
  if (steps_.any) ending.usage.clear();
  return ending;
}

}  // namespace perfcast::collector
