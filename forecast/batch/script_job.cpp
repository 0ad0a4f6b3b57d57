#include "forecast/batch/script_job.h"

#include <algorithm>
#include <charconv>

namespace perfcast::forecast {

namespace fs = std::filesystem;

std::optional<int> ScriptJob::count(const char* option) const {
  const std::string text = options().value(option).value_or("");
  int number = 0;
  const char* rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (number <= 0) return std::nullopt;
  return *rest == 'k' || *rest == 'K' ? number << 10 : number;
}

int ScriptJob::tasks() const {
  return count("ntasks").value_or(count("nodes").value_or(1) * count("ntasks-per-node").value_or(1));
}

std::optional<slurm::JobArray> ScriptJob::array() const {
  const std::optional<std::string> text = options().value("array");
  return text ? slurm::parse_array(*text) : std::nullopt;
}

fs::path ScriptJob::folder() const {
  const std::optional<std::string> given = options().value("chdir");
  return given ? fs::absolute(*given) : fs::current_path();
}

std::vector<std::string> ScriptJob::command() const {
  std::vector<std::string> words = script.interpreter;
  words.push_back(file);
  std::ranges::copy(arguments, std::back_inserter(words));
  return words;
}

ScriptJob read_script_job(const std::string& name, const std::vector<std::string>& arguments,
                          const slurm::SbatchOptions& command_line) {
  ScriptJob job{name, fs::absolute(name), slurm::read_batch_script(name, command_line), arguments};
  // Slurm would name it after the file, which it never sees.
  if (!job.options().has("job-name"))
    job.script.options = job.options().with("job-name", job.file.filename());
  return job;
}

}  // namespace perfcast::forecast
