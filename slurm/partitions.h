// What the partitions that a job may run in allow it. Times are in seconds, and memory is in bytes.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "slurm/sbatch_options.h"

namespace perfcast::slurm {

struct NodeKind {
  double memory = 0;  // that jobs may have
  int cpus = 0;       // as Slurm counts them, so with every hardware thread
  int cores = 0;

  auto operator<=>(const NodeKind&) const = default;
};

// Slurm sets each limit on memory for a node or for a CPU.
struct MemoryLimit {
  double bytes = 0;
  bool is_per_cpu = false;

  double for_cpus(int cpus) const { return is_per_cpu ? bytes * cpus : bytes; }
};

// Where it has no setting of its own, it has the cluster's.
struct PartitionLimits {
  std::string name;
  double max_time = INFINITY;
  double default_time = INFINITY;
  std::optional<MemoryLimit> max_memory;
  std::optional<MemoryLimit> default_memory;  // without one, a job gets all of a node's
  std::vector<NodeKind> nodes;                // each kind once, by rising memory

  // That one job may have on one node; infinite where the nodes do not tell theirs.
  double most_memory() const;
};

// Those that the options name, or the default one, on each cluster that they name. None where the site
// has no default. Throws BadInput where there is no such partition, and Error.
std::vector<PartitionLimits> partitions_for(const SbatchOptions& options);

// Why none of them takes a job with that limit and that memory on a node, such as "partition short allows at
// most 3h 00m". Nothing where one does. Give 0 for what is not known. The limits of a QOS are not seen.
std::optional<std::string> why_not_allowed(const std::vector<PartitionLimits>& partitions, double seconds,
                                           double memory);

}  // namespace perfcast::slurm
