#include "collector/job/record.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <list>

#include "base/number.h"
#include "collector/job/environment.h"
#include "collector/job/termination.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/step_log.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

constexpr double timeout_grace_seconds = 2;  // mpirun takes one to end its ranks.
constexpr double interruption_poll_seconds = 0.1;
// Slurm's KillWait is 30 s by default, and some sites have 5.
constexpr double lingering_seconds = 2;
constexpr double longest_summary_seconds = 20;

// The side processes of one recorded job.
class Company {
 public:
  Company(const RecordOptions& options, fs::path folder, const StepLog& steps)
      : options_(options), folder_(std::move(folder)), steps_(steps) {}

  void at_heartbeat(const ChildJob& job) {
    if (!folder_.empty() && companions_.empty()) {
      for (const auto& companion : options_.companions)
        companions_.emplace_back("perfcast-watch", [&] { companion(folder_); });
    }
    if (job.interruption() != SIGTERM) return;
    if (!terminated_) terminated_ = job.elapsed();
    if (job.elapsed() - *terminated_ >= lingering_seconds)
      start_summary({.status = base::Status::killed, .seconds = job.elapsed()});
  }

  void dismiss_companions() { companions_.clear(); }

  void summarise(const Ending& ending) {
    start_summary(ending);
    if (summary_) summary_->wait(longest_summary_seconds);
  }

 private:
  void start_summary(const Ending& ending) {
    if (options_.summarise && !summary_)
      summary_.emplace("perfcast-end", [&] { options_.summarise(folder_, ending, steps_); });
  }

  const RecordOptions& options_;
  fs::path folder_;
  const StepLog& steps_;
  std::list<SideProcess> companions_;
  std::optional<SideProcess> summary_;
  std::optional<double> terminated_;
};

// Without a company the job is unattended, and then nothing is returned after an interruption.
std::optional<Ending> watch(ChildJob& job, const fs::path& folder, double timeout_seconds, Company* company,
                            const std::function<bool()>& should_stop = {}) {
  const bool impatient = company == nullptr;
  // Not by the job's own time, which falls back when srun leaves the queue.
  const auto start = std::chrono::steady_clock::now();
  const auto age = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  bool asked_to_end = false;
  for (double next_beat = next_heartbeat_in(0);
       job.elapsed() < timeout_seconds && !(should_stop && should_stop());) {
    const double pause = std::max(impatient ? 0 : next_beat - age(), interruption_poll_seconds);
    if (auto ending = job.wait(std::min(pause, timeout_seconds - job.elapsed()))) return ending;
    if (!asked_to_end && job.interruption() != 0) {
      asked_to_end = true;
      next_beat = 0;
    }
    if (age() < next_beat) continue;
    if (!folder.empty()) keep_alive(folder, job.elapsed(), asked_to_end);
    if (impatient && asked_to_end) return std::nullopt;
    if (company) company->at_heartbeat(job);
    next_beat = age() + next_heartbeat_in(asked_to_end ? 0 : age());
  }
  if (company) company->dismiss_companions();
  Ending ending = job.stop(timeout_grace_seconds);
  ending.status = base::Status::timeout;
  return ending;
}

Outlook outlook_of(const RecordOptions& options) {
  return {options.timeout_seconds,
          options.steps,
          base::variable_text("SLURM_JOB_ID"),
          base::variable_text("SLURM_CLUSTER_NAME"),
          base::parse_number(base::variable_text("SLURM_JOB_START_TIME")),
          base::parse_number(base::variable_text("SLURM_JOB_END_TIME")),
          options.job_key};
}

// Sets the run's start.
Ending run_job(const base::Command& command, const RecordOptions& options, const fs::path& folder,
               const StepLog& steps, base::Run& run, const base::Warn& warn) {
  ChildJob job(command, command.environment.empty() ? TapOptions{} : options.tap, warn);
  run.started = job.started();
  const double timeout = options.timeout_seconds.value_or(std::numeric_limits<double>::infinity());
  Company company(options, folder, steps);
  Ending ending = options.unattended ? supervise(job, timeout, folder, options.unattended->should_stop)
                                     : *watch(job, folder, timeout, &company);
  company.dismiss_companions();
  // SIGTERM would end us too, between the job's end and its record.
  if (!folder.empty()) keep_alive(folder, ending.seconds, true);
  note_termination(ending, command, folder);
  if (job.tap() && job.tap()->lost_by() != 0)
    warn(std::string("some of the job's output could not be written: ") +
         std::strerror(job.tap()->lost_by()));
  company.summarise(ending);  // Once it is published, another command may take the traces away.
  return ending;
}

}  // namespace

Ending supervise(ChildJob& job, double timeout_seconds, const fs::path& folder,
                 const std::function<bool()>& should_stop) {
  const std::optional<Ending> own = watch(job, folder, timeout_seconds, nullptr, should_stop);
  // Also after its own end, the job may have left processes behind.
  const Ending stopped = job.stop(timeout_grace_seconds);
  Ending ending = own.value_or(stopped);
  ending.interruption = job.interruption();
  return ending;
}

Recorded record(base::Run run, const RecordOptions& options, const base::Warn& warn) {
  const std::optional<Unattended>& unattended = options.unattended;
  base::Command command{.words = options.words.empty() ? run.command : options.words};
  if (unattended) command.output = unattended->output;
  fs::path folder;
  const StepLog step_log;
  try {
    run.started = base::seconds_since_1970();
    folder = open_run_folder(options.store, run, outlook_of(options));
    std::map<std::string, std::string> settings = {{trace::folder_variable, folder}};
    if (!options.counters.empty()) settings[trace::counters_variable] = options.counters;
    if (options.tap.is_wanted()) settings.merge(prompt_output_settings(options.tap.progress.has_value()));
    command.environment = job_environment(folder, settings);
    command.environment[trace::step_log_variable] = step_log.path();
  } catch (const std::exception& fault) {
    warn(std::string(fault.what()) +
         (folder.empty() ? "; the job runs unrecorded" : "; only the job's time is recorded") +
         (options.tap.reporter ? ", with no ETA and no signal to checkpoint" : ""));
  }
  Recorded recorded;
  try {
    recorded.ending = run_job(command, options, folder, step_log, run, warn);
  } catch (const base::CannotStart&) {
    std::error_code ignored;
    if (!folder.empty()) fs::remove_all(folder, ignored);
    throw;
  }
  const Ending& ending = recorded.ending;
  run.seconds = ending.seconds;
  run.status = unattended ? unattended->judge(
                                ending, read_profile(folder, ending.usage, ending.status == base::Status::ok))
                          : ending.status;
  if (folder.empty()) return recorded;
  try {
    publish(folder, {.run = run,
                     .usage = ending.usage,
                     .steps = step_log.steps(ending.seconds, ending.status != base::Status::ok)});
    recorded.stored = true;
    recorded.has_failed_step = !step_log.failed_step().empty();
  } catch (const std::exception& fault) {
    warn(std::string(fault.what()) + "; the run's end is not recorded");
  }
  return recorded;
}

}  // namespace perfcast::collector
