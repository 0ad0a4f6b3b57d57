#include "cli/runs/summary.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <thread>

#include "base/duration.h"
#include "cli/output.h"
#include "collector/job/job_signal.h"
#include "collector/job/time_limit.h"
#include "forecast/running/usage.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::cli {
namespace {

using collector::SlurmRequest;
using forecast::RunOutcome;
using forecast::Usage;

constexpr const char* summarised_mark = "summarised";  // in the run's folder
constexpr double notable_mpi_share = 0.1;
// Slurm may stop the job at once, and squeue counts whole seconds.
constexpr double ahead_of_limit_seconds = 2;

constexpr std::array outcome_texts{"has finished",
                                   "has reached its time limit",
                                   "was killed for lack of memory",
                                   "has ended after a signal that may have told it to stop early",
                                   "was cut short",
                                   "has failed",
                                   "has ended, but some of its ranks did not reach MPI_Finalize"};

std::string outcome_text(RunOutcome outcome, const std::string& failed_step) {
  return outcome == RunOutcome::step_failed && !failed_step.empty()
             ? "has ended, but one of its steps failed: " + printable(failed_step)
             : outcome_texts[static_cast<size_t>(outcome)];
}

std::string against(double used, std::optional<double> requested, std::string (*text)(double)) {
  return text(used) +
         (requested ? fmt::format(" of {} requested ({})", text(*requested), percent_text(used / *requested))
                    : "");
}

std::string cores_text(const forecast::CoreUse& use, const SlurmRequest& request) {
  std::string text = fmt::format("{}{:.1f}", use.is_lower_bound ? "at least " : "", use.busy);
  text += request.cores > 0 ? fmt::format(" of {} busy on average ({})", request.cores,
                                          percent_text(use.busy / request.cores))
                            : " busy on average";
  if (use.mpi_share >= notable_mpi_share)
    text += fmt::format("; ranks spent {} of their time in MPI, where waiting counts as busy",
                        percent_text(use.mpi_share));
  return text;
}

std::string gpus_text(const std::optional<forecast::GpuUse>& use, const SlurmRequest& request) {
  if (!use) return fmt::format("{} requested, and no CUDA work was recorded", request.gpus);
  return fmt::format("{}busy for {} of the time{}",
                     request.gpus > 0 ? fmt::format("{} requested, ", request.gpus) : "",
                     percent_text(use->busy_share),
                     use->peak_bytes ? ", with at most " + bytes_text(*use->peak_bytes) + " on one" : "");
}

std::string usage_lines(const Usage& usage, const SlurmRequest& request) {
  std::string text;
  const auto add = [&](const char* label, const std::string& line) {
    text += fmt::format("  {:<8}{}\n", label, line);
  };
  const std::string bound = usage.outcome == RunOutcome::whole ? "" : "at least ";
  add("time", bound + against(usage.seconds, request.limit_seconds, base::format_duration) +
                  (usage.seconds_before > 0
                       ? ", with " + base::format_duration(usage.seconds_before) + " before this command"
                       : ""));
  if (usage.memory) {
    add("memory", bound + against(usage.memory->bytes, request.node_memory_bytes, base::bytes_text) +
                      (request.nodes > 1 ? ", on its fullest node" : ""));
  }
  if (usage.cores) {
    add("cores", cores_text(*usage.cores, request));
  } else if (request.cores > 0) {
    add("cores", fmt::format("{} requested, and their use could not be measured", request.cores));
  }
  if (usage.gpus || request.gpus > 0) add("GPUs", gpus_text(usage.gpus, request));
  return text;
}

std::string no_request_lines(RunOutcome outcome) {
  const char* need = outcome == RunOutcome::out_of_memory ? "more memory"
                     : outcome == RunOutcome::out_of_time ? "more time"
                                                          : nullptr;
  return fmt::format(
      "  no limit can be given from a part of a run{}\n  to forecast all of it: perfcast predict {}\n",
      need ? fmt::format("; it needs {}", need) : "",
      base::variable_text("SLURM_JOB_ID").empty() ? "-- COMMAND" : "SCRIPT");
}

std::string request_lines(const forecast::NextRequest& next, const SlurmRequest& request, bool is_whole_job) {
  const std::string time = "--time=" + slurm::format_limit(next.seconds);
  const std::string memory = next.memory_bytes ? "--mem=" + slurm::format_memory(*next.memory_bytes) : "";
  std::string text = fmt::format("  next time, ask for\n#SBATCH {}\n", time);
  if (!memory.empty()) text += fmt::format("#SBATCH {}\n", memory);
  if (next.needs_one_task) text += "#SBATCH --ntasks=1\n";
  if (next.needs_one_core_per_task) text += "#SBATCH --cpus-per-task=1\n";
  if (next.lead_seconds > 0)
    text += fmt::format("  --time includes {} for the signal that comes before the limit\n",
                        base::format_duration(next.lead_seconds));
  if (!memory.empty() && request.is_memory_per_core)
    text += "  --mem takes the place of --mem-per-cpu or --mem-per-gpu\n";
  if (request.is_array_task) text += "  that is for this task, and the array needs its largest task's\n";
  if (!request.job.empty() && !is_whole_job) text += "  add what the job needs for its other commands\n";
  return text;
}

void print_screen(const std::string& app, const std::optional<forecast::Checkpoint>& checkpoint,
                  const std::filesystem::path& folder, const collector::Ending& ending,
                  const std::string& failed_step, bool is_at_limit) {
  SlurmRequest request = collector::read_slurm_request(folder);
  request.is_out_of_time |= is_at_limit;
  const collector::Profile profile =
      collector::read_profile(folder, ending.usage, ending.status == base::Status::ok);
  const Usage usage =
      forecast::usage_of(ending, profile, request, collector::was_signalled(folder), !failed_step.empty());
  const std::optional<forecast::NextRequest> next =
      forecast::next_request(usage, profile, request, checkpoint);
  std::fputs(fmt::format("perfcast: {} {}{}\n{}{}", printable(app), outcome_text(usage.outcome, failed_step),
                         request.job.empty() ? "" : " (job " + printable(request.job) + ")",
                         usage_lines(usage, request),
                         next ? request_lines(*next, request, collector::is_batch_process(getppid()))
                              : no_request_lines(usage.outcome))
                 .c_str(),
             stderr);
}

}  // namespace

void print_summary(const std::string& app, const std::optional<forecast::Checkpoint>& checkpoint,
                   const std::filesystem::path& run_folder, const collector::Ending& ending,
                   const collector::StepLog& steps) {
  std::error_code absent;
  // A site may let a job finish after its limit.
  if (ending.status != base::Status::killed || !std::filesystem::exists(run_folder / summarised_mark, absent))
    print_screen(app, checkpoint, run_folder, ending, steps.failed_step(), false);
}

void summarise_at_limit(const std::string& app, const std::filesystem::path& run_folder) {
  // Slurm is asked now, and again when that limit has come, as it may have been raised.
  for (;;) {
    std::optional<collector::RunningJob> job = collector::find_running_job(run_folder);
    if (!job) return;
    job->outlook.timeout_seconds.reset();
    collector::TimeLimits limits;
    limits.refresh({*job});
    const std::optional<collector::TimeLimit> limit = limits.of(*job);
    if (!limit) return;
    if (const double left = limit->seconds - job->elapsed; left > ahead_of_limit_seconds) {
      std::this_thread::sleep_for(std::chrono::duration<double>(left - ahead_of_limit_seconds / 2));
      continue;
    }
    print_screen(app, std::nullopt, run_folder, {.status = base::Status::killed, .seconds = job->elapsed}, "",
                 true);
    std::ofstream(run_folder / summarised_mark).flush();
    return;
  }
}

}  // namespace perfcast::cli
