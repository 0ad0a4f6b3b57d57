// A batch script, read as sbatch reads it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "slurm/sbatch_options.h"

namespace perfcast::slurm {

struct BatchScript {
  std::string text;
  // The same lines, with "##SBATCH" for each "#SBATCH" that counts: to submit with other options.
  std::string text_without_options;
  // The program of the #! line, and its one argument if it has any.
  std::vector<std::string> interpreter;
  // Those that count: the script's, under the environment's, under the command line's.
  SbatchOptions options;
  // For each line that looks like options and that sbatch passes over in silence, a sentence that starts with
  // "FILE:LINE: ".
  std::vector<std::string> ignored;
};

// Whether this is a plain file that is meant as one: it starts with #!, or has an #SBATCH line.
bool is_batch_script(const std::filesystem::path& file);

// Throws BadInput for what sbatch would refuse, for a bad --time, --array or amount of memory, for a
// heterogeneous job, and for #PBS or #BSUB lines that sbatch would translate. Throws Error where the file
// cannot be read.
BatchScript read_batch_script(const std::filesystem::path& file, const SbatchOptions& command_line = {});

}  // namespace perfcast::slurm
