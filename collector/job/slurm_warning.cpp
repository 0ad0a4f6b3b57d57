#include "collector/job/slurm_warning.h"

#include <unistd.h>

#include "base/number.h"
#include "base/run.h"
#include "collector/job/process_state.h"
#include "collector/job/slurm_request.h"
#include "collector/job/srun.h"
#include "slurm/batch_script.h"
#include "slurm/times.h"

namespace perfcast::collector {
namespace {

// Both from sbatch(1).
constexpr double usual_warning_seconds = 60;
constexpr double earliest_warning_seconds = 60;

}  // namespace

// "[{R|B}:]SIGNAL[@SECONDS]"
std::optional<SlurmWarning> warning_in(const slurm::SbatchOptions& options) {
  const std::string value = options.value("signal").value_or("");
  if (value.empty()) return std::nullopt;
  const size_t colon = value.find(':');
  const size_t at = value.find('@');
  const auto lead = at == std::string::npos ? std::nullopt : base::parse_number(value.substr(at + 1));
  return SlurmWarning{lead.value_or(usual_warning_seconds) + earliest_warning_seconds,
                      colon != std::string::npos && value.find_first_of("Bb") < colon};
}

std::optional<SlurmWarning> own_slurm_warning() try {
  if (base::variable_text("SLURM_JOB_ID").empty()) return std::nullopt;
  std::optional<base::Process> process = base::find_process(getpid());
  while (process && !is_batch_process(process->id)) process = base::find_process(process->parent);
  if (!process) return std::nullopt;
  // That is the script's shell, or a `perfcast run` of the script.
  for (const std::string& word : words_of_process(process->id)) {
    if (slurm::is_batch_script(word)) return warning_in(slurm::read_batch_script(word).options);
  }
  return std::nullopt;
} catch (const base::Error&) {
  return std::nullopt;  // A script that cannot be read must not cost the run its record.
}

bool may_have_been_warned(const std::filesystem::path& folder) {
  const std::optional<SlurmWarning> warning = own_slurm_warning();
  if (!warning || (!warning->is_for_script && !steps_in(folder).any)) return false;
  const std::vector<std::string> row = ask_squeue(base::variable_text("SLURM_JOB_ID"), {"TimeLeft"});
  // Past the limit it is INVALID.
  if (!row.empty())
    return static_cast<double>(slurm::parse_limit(row[0]).value_or(0)) <= warning->lead_seconds;
  // Where the end is not known, a lower bound is never wrong.
  return base::parse_number(base::variable_text("SLURM_JOB_END_TIME")).value_or(0) -
             base::seconds_since_1970() <=
         warning->lead_seconds;
}

}  // namespace perfcast::collector
