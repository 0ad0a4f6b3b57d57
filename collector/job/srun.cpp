#include "collector/job/srun.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/number.h"
#include "base/run.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/srun_options.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

std::string export_list(std::string_view given, const base::Command& command) {
  if (trace::is_keyword(given.substr(0, given.find(',')), "all")) return std::string(given);
  std::string list = trace::srun_variable;
  for (const auto& [name, value] : command.environment) list += "," + name;
  return trace::is_keyword(given, "none") ? list : list + "," + std::string(given);
}

}  // namespace

base::Command with_variables_exported(base::Command command) {
  if (!command.environment.contains(trace::folder_variable)) return command;
  std::vector<std::string>& words = command.words;
  const auto srun =
      std::ranges::find_if(words, [](const fs::path& word) { return word.filename() == "srun"; });
  for (const trace::SrunComponent& component : trace::parse_srun({srun, words.end()})) {
    for (const auto& [name, value, index] : component.options) {
      if (name != "--export" || !value) continue;
      std::string& word = srun[static_cast<long>(index)];
      word.replace(word.size() - value->size(), value->size(), export_list(*value, command));
    }
  }
  // sbatch --export sets it for every srun of its script.
  if (const char* given = std::getenv("SLURM_EXPORT_ENV"))
    command.environment["SLURM_EXPORT_ENV"] = export_list(given, command);
  return command;
}

SlurmSteps steps_in(const fs::path& trace_folder) {
  SlurmSteps steps;
  if (trace_folder.empty()) return steps;
  std::map<double, double> waits;
  std::map<fs::path, std::string> jobs;
  std::error_code absent;
  for (const auto& mark : fs::directory_iterator(trace_folder / trace::steps_folder, absent)) {
    steps.any = true;
    const auto from = base::parse_number(mark.path().filename().string());
    const std::string target = fs::read_symlink(mark.path(), absent);
    const auto until = base::parse_number(target);
    if (mark.path().extension() == trace::job_mark_extension) jobs[mark.path()] = target;
    // The end is by another node's clock.
    if (from && until) waits[*from] = std::max(std::min(*until, base::seconds_since_1970()), *from);
  }
  if (!jobs.empty()) steps.slurm_job = jobs.rbegin()->second;
  if (!waits.empty()) steps.first_wait_seconds = waits.begin()->second - waits.begin()->first;
  double counted_until = 0;
  for (const auto& [from, until] : waits) {
    steps.wait_seconds += std::max(until - std::max(from, counted_until), 0.0);
    counted_until = std::max(counted_until, until);
  }
  return steps;
}

}  // namespace perfcast::collector
