#include "study/runners/batch_trial.h"

#include <fmt/core.h>

#include <chrono>

#include "base/files.h"
#include "collector/command/naming.h"
#include "study/journal/ticket.h"
#include "study/runners/execution.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

// How long the run had lasted that Slurm ended; nothing if it ended the build or the check. The trial may die
// before it can say, but Slurm notes the end in the job's output, and both files' times are by one clock.
std::optional<double> seconds_of_last_run(const fs::path& trial) {
  if (!fs::exists(trial / run_start_file) || !fs::exists(trial / job_output_file)) return std::nullopt;
  const std::chrono::duration<double> lasted =
      fs::last_write_time(trial / job_output_file) - fs::last_write_time(trial / run_start_file);
  return lasted.count() > 0 ? std::optional(lasted.count()) : std::nullopt;
}

}  // namespace

void execute_in_job(const fs::path& trial, const std::string& ticket,
                    const std::optional<std::string>& machine, const base::Warn& warn) {
  const char* id = std::getenv("SLURM_JOB_ID");
  if (!id) throw base::BadInput("--ticket is for a batch job");
  if (!Ticket(trial, ticket).claim(id))
    throw base::Error(
        fmt::format("{} is not this job's to carry out, or this node cannot write there", trial.string()));
  // What an attempt left before it was requeued.
  if (const auto earlier = read_outcome(trial); earlier && earlier->verdict != Verdict::ok)
    remove_outcome(trial);
  fs::remove(trial / run_start_file);
  const std::string name = machine ? *machine : collector::default_machine();
  base::write_file(trial / machine_file, name);
  execute(trial, warn, name);
}

std::optional<Outcome> outcome_of_job(const fs::path& trial, const slurm::BatchJob& ended) {
  std::optional<Outcome> written = read_outcome(trial);
  const std::string& state = ended.state;
  const bool ended_by_itself = state == "COMPLETED" || state == "FAILED" || state.empty();
  if (written && (written->verdict == Verdict::ok || ended_by_itself)) return written;

  Outcome outcome{.order = read_assignment(trial).order, .verdict = Verdict::cancelled};
  const std::optional<double> seconds = seconds_of_last_run(trial);
  outcome.spent_seconds = written ? written->spent_seconds : seconds.value_or(0);
  outcome.cores = outcome.order.cores.value_or(1);
  if (fs::exists(trial / job_output_file)) outcome.output = trial / job_output_file;
  if (state == "TIMEOUT") {
    outcome.detail = fmt::format("its job {} reached Slurm's time limit", ended.id);
    outcome.at_batch_limit = true;
    if (!seconds) return outcome;
    outcome.verdict = Verdict::timed_out;
    outcome.seconds = {*seconds};
  } else if (state == "OUT_OF_MEMORY") {
    outcome.verdict = Verdict::crashed;
    outcome.detail = fmt::format("its job {} ran out of memory", ended.id);
  } else if (state == "CANCELLED" || state == "DEADLINE") {
    outcome.detail = fmt::format("its job {} was cancelled", ended.id);
  } else if (state == "FAILED" && ended.signal != 0 && fs::exists(trial / machine_file)) {
    outcome.detail = fmt::format("its job {} was killed by signal {}", ended.id, ended.signal);
  } else {
    return std::nullopt;
  }
  return outcome;
}

}  // namespace perfcast::study
