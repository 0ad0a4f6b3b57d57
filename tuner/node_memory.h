// How much memory the nodes have that a study's options would run on.
#pragma once

#include <optional>
#include <string>

#include "study/file/study.h"

namespace perfcast::tuner {

// The largest node of the partition that the study's `sbatch` options lead to, where it has such options and
// Slurm answers. Else this machine's, if it is `machine`.
std::optional<double> node_memory_for(const study::Study& study, const std::string& machine);

}  // namespace perfcast::tuner
