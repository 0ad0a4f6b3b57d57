// The study for a bare command: its ranks, threads and their binding, within so many cores.
#pragma once

#include "study/file/study.h"

namespace perfcast::study {

// Without `cores`, it has those of the Slurm allocation or else of this process. Ranks are searched only
// where the command starts a launcher, as any other program might run once on each. Throws BadInput.
Study placement_study(const std::vector<std::string>& command, std::optional<size_t> cores,
                      const base::Params& fixed, const base::Warn& warn);

}  // namespace perfcast::study
