// The programs that the guard knows by name, because they have a daemon or another machine act for them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "instrument/guard/scratch.h"

namespace perfcast::guard {

struct HeldCommand {
  Note kind;
  std::string text;  // such as "sbatch job.sh"
};

// Takes the program's path, and its arguments with the program first. Throws Refusal for a launcher whose
// ranks the guard cannot follow.
std::optional<HeldCommand> why_held_back(const std::string& path, const std::vector<std::string>& words);

// Whether it starts or serves ranks, or asks Slurm a question.
bool talks_to_daemons(std::string_view name);

}  // namespace perfcast::guard
