// The job that a batch script stands for.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "slurm/array.h"
#include "slurm/batch_script.h"

namespace perfcast::forecast {

struct ScriptJob {
  std::string name;  // the file, as the user spelt it
  std::filesystem::path file;
  slurm::BatchScript script;
  std::vector<std::string> arguments;

  const slurm::SbatchOptions& options() const { return script.options; }
  // A whole number, or the lower end of a range; none where the option is absent.
  std::optional<int> count(const char* option) const;
  int tasks() const;
  std::optional<slurm::JobArray> array() const;
  // Where it starts.
  std::filesystem::path folder() const;
  // As its runs are recorded.
  std::vector<std::string> command() const;
};

// Throws as slurm::read_batch_script().
ScriptJob read_script_job(const std::string& name, const std::vector<std::string>& arguments,
                          const slurm::SbatchOptions& command_line);

}  // namespace perfcast::forecast
