#include "collector/job/job_key.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "collector/command/secrets.h"

namespace perfcast::collector {

std::string job_key(const std::vector<std::string>& command) {
  // Each costs the job's start a call to the file server.
  constexpr size_t most_names = 100;
  base::Run run{.command = command};
  mask_secrets(run);
  std::error_code gone;
  std::string text =
      fmt::format("{}\n{}\n{} {} {}\n", fmt::join(run.command, "\n"),
                  std::filesystem::current_path(gone).string(), base::variable_text("OMP_NUM_THREADS"),
                  base::variable_text("SLURM_NTASKS"), base::variable_text("SLURM_ARRAY_TASK_ID"));
  std::string line = fmt::to_string(fmt::join(command, " "));
  std::ranges::replace_if(
      line, [](char letter) { return std::string_view("=;<>&|\n").find(letter) != std::string_view::npos; },
      ' ');
  std::vector<std::string> names = base::split(line, ' ');
  names.resize(std::min(names.size(), most_names));
  if (const auto program = base::find_program(command.front())) names.push_back(*program);
  for (const std::string& name : names) {
    struct stat file{};
    if (stat(name.c_str(), &file) == 0 && S_ISREG(file.st_mode))
      text += fmt::format("{} {} {}\n", file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  }
  return fmt::format("{:016x}", base::stable_hash(text));
}

}  // namespace perfcast::collector
