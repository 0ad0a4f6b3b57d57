#include "collector/job/slurm_warning.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "base/number.h"
#include "base/text.h"
#include "collector/job/process_state.h"
#include "collector/job/slurm_request.h"
#include "collector/job/srun.h"
#include "slurm/commands.h"
#include "slurm/times.h"

namespace perfcast::collector {
namespace {

// Both from sbatch(1).
constexpr double usual_warning_seconds = 60;
constexpr double earliest_warning_seconds = 60;

// "[{R|B}:]SIGNAL[@SECONDS]"
SlurmWarning parse_warning(std::string value) {
  std::erase_if(value, [](char letter) { return letter == '"' || letter == '\''; });
  const size_t colon = value.find(':');
  const size_t at = value.find('@');
  const auto lead = at == std::string::npos ? std::nullopt : base::parse_number(value.substr(at + 1));
  return {lead.value_or(usual_warning_seconds) + earliest_warning_seconds,
          colon != std::string::npos && value.find_first_of("Bb") < colon};
}

std::optional<SlurmWarning> warning_in_file(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  std::ifstream file(path);
  return file.peek() == '#' ? warning_in_script(file) : std::nullopt;
}

}  // namespace

std::optional<SlurmWarning> warning_in_script(std::istream& script) {
  std::optional<SlurmWarning> warning;
  for (std::string line; std::getline(script, line);) {
    const std::string_view text = base::trimmed(line);
    if (!text.empty() && !text.starts_with('#')) break;
    if (!line.starts_with("#SBATCH")) continue;
    std::istringstream words(line.substr(1));
    for (std::string word; words >> word && !word.starts_with('#');) {
      if (word.starts_with("--signal=")) {
        warning = parse_warning(word.substr(word.find('=') + 1));
      } else if (word == "--signal" && words >> word) {
        warning = parse_warning(word);
      }
    }
  }
  return warning;
}

std::optional<SlurmWarning> own_slurm_warning() {
  if (base::variable_text("SLURM_JOB_ID").empty()) return std::nullopt;
  if (const std::string value = base::variable_text("SBATCH_SIGNAL"); !value.empty())
    return parse_warning(value);
  std::optional<base::Process> process = base::find_process(getpid());
  while (process && !is_batch_script(process->id)) process = base::find_process(process->parent);
  if (!process) return std::nullopt;
  // That is the script's shell, or a `perfcast run` of the script.
  for (const std::string& word : words_of_process(process->id)) {
    if (const auto warning = warning_in_file(word)) return warning;
  }
  return std::nullopt;
}

bool may_have_been_warned(const std::filesystem::path& folder) {
  const std::optional<SlurmWarning> warning = own_slurm_warning();
  if (!warning || (!warning->is_for_script && !steps_in(folder).any)) return false;
  try {
    const auto rows = slurm::list_slurm_jobs({"TimeLeft"}, {"--jobs=" + base::variable_text("SLURM_JOB_ID")});
    // Past the limit it is INVALID.
    return rows.empty() ||
           static_cast<double>(slurm::parse_limit(rows[0][0]).value_or(0)) <= warning->lead_seconds;
  } catch (const base::Error&) {
    return true;  // A lower bound is never wrong.
  }
}

}  // namespace perfcast::collector
