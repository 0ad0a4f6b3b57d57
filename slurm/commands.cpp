#include "slurm/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "base/capture.h"
#include "base/exit_status.h"

namespace perfcast::slurm {
namespace {

// Above the two minutes for which sbatch itself retries a busy controller.
constexpr double timeout_seconds = 300;

constexpr std::array passing_faults{"Unable to contact slurm controller",
                                    "Socket timed out",
                                    "Zero Bytes were transmitted",
                                    "Connection refused",
                                    "Connection reset",
                                    "Transport endpoint",
                                    "standby mode",
                                    "temporarily",
                                    "Unexpected missing socket"};

std::vector<std::string> hidden_variables() {
  std::vector<std::string> hidden = {"SQUEUE_", "SINFO_", "SACCT_", "SCANCEL_", "SCONTROL_"};
  // Inside a job these describe that job, and would mislead the srun of one submitted from it.
  if (std::getenv("SLURM_JOB_ID")) {
    hidden.insert(hidden.end(), {"SLURM_CPU", "SLURM_MEM_", "SLURM_GPU", "SLURM_NTASKS", "SLURM_NPROCS=",
                                 "SLURM_STEP", "SLURM_TRES_", "SLURM_ARRAY_", "SLURM_DISTRIBUTION="});
  }
  return hidden;
}

std::string on_one_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos;) text.replace(at, 1, "; ");
  return text;
}

}  // namespace

std::string call_slurm(const std::vector<std::string>& words, std::string_view input) {
  const std::string& program = words.front();
  if (!base::find_program(program))
    throw base::Error(program + " is not on the PATH", "run this on a node that has Slurm's commands");
  base::Command command{.words = words, .hidden = hidden_variables()};
  // What sbatch is given reaches the job.
  if (program != "sbatch") command.environment = {{"SLURM_TIME_FORMAT", "%s"}, {"SLURM_BITSTR_LEN", "0"}};
  base::Captured captured = base::capture(command, timeout_seconds, input);
  if (captured.status == 0) return std::move(captured.out);
  if (captured.status > base::signal_status_base)
    throw SlurmUnreachable(program + (captured.timed_out ? " did not answer" : " was interrupted"));
  std::string message = on_one_line(captured.err.empty() ? captured.out : captured.err);
  if (!message.starts_with(program)) message = fmt::format("{} failed: {}", program, message);
  const auto is_said = [&](const char* fault) { return message.find(fault) != std::string::npos; };
  if (std::ranges::any_of(passing_faults, is_said)) throw SlurmUnreachable(message);
  throw SlurmRefusal(message);
}

std::vector<std::vector<std::string>> list_slurm_jobs(const std::vector<std::string>& fields,
                                                      const std::vector<std::string>& options) {
  // Slurm escapes nothing, and a name may hold any separator and line breaks, so each call draws its own.
  std::random_device random;
  const std::string mark = fmt::format("~{:08x}{:08x}~", random(), random());
  std::vector<std::string> words = {"squeue",  "--noheader",  "--all",
                                    "--local", "--noconvert", "--states=all"};
  words.push_back(fmt::format("--Format={}:0{}", fmt::join(fields, ":0" + mark + ","), mark));
  words.insert(words.end(), options.begin(), options.end());
  const std::string text = call_slurm(words);

  std::vector<std::vector<std::string>> rows;
  for (size_t at = 0; at < text.size(); ++at) {
    std::vector<std::string>& row = rows.emplace_back();
    for (size_t end = 0; row.size() < fields.size() && (end = text.find(mark, at)) != std::string::npos;) {
      if (row.emplace_back(text, at, end - at) == "(null)") row.back().clear();
      at = end + mark.size();
    }
    if (row.size() < fields.size() || text[at] != '\n')
      throw base::Error("squeue did not print the fields that it was asked for", "use Slurm 22.05 or later");
  }
  return rows;
}

bool is_final_slurm_state(std::string_view state) {
  constexpr std::array states{"COMPLETED", "FAILED",    "CANCELLED", "TIMEOUT",      "NODE_FAIL",
                              "PREEMPTED", "BOOT_FAIL", "DEADLINE",  "OUT_OF_MEMORY"};
  return std::ranges::find(states, state) != states.end();
}

}  // namespace perfcast::slurm
