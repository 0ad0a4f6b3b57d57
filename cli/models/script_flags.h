// What `predict SCRIPT` and `submit` read from their command lines.
#pragma once

#include "cli/models/probe_flags.h"
#include "forecast/batch/plan.h"

namespace perfcast::cli {

struct ScriptFlags {
  void declare(Flags& flags);

  // `words` follow the first `--`: options for sbatch, and after a second one the script's arguments. Throws
  // BadInput.
  forecast::ScriptJob read(const std::string& name, const std::vector<std::string>& words);
  // The job's own last words are printed before its failure is thrown.
  forecast::ScriptRequest request(const forecast::ScriptJob& job, const ProbeFlags& probe,
                                  const std::filesystem::path& store,
                                  const std::optional<std::string>& machine,
                                  const std::optional<forecast::Checkpoint>& checkpoint = std::nullopt) const;

  std::vector<std::string> arguments;
  bool is_here = false;
  bool probes_anyway = false;
  slurm::SbatchOptions command_line;
};

}  // namespace perfcast::cli
