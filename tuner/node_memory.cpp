#include "tuner/node_memory.h"

#include <unistd.h>

#include <algorithm>

#include "collector/command/naming.h"
#include "slurm/partitions.h"

namespace perfcast::tuner {

std::optional<double> node_memory_for(const study::Study& study, const std::string& machine) {
  if (!study.sbatch.empty()) {
    try {
      double most = 0;
      for (const slurm::PartitionLimits& partition :
           slurm::partitions_for(slurm::plain_job_options(study.sbatch)))
        most = std::max(most, partition.most_memory());
      if (most > 0 && std::isfinite(most)) return most;
    } catch (const base::Error&) {
      return std::nullopt;  // There is no Slurm here, or the partition is one of the study's choices.
    }
  }
  if (machine != collector::default_machine()) return std::nullopt;
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace perfcast::tuner
