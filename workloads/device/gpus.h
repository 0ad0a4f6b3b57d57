// Which GPUs a rank uses for --device cuda. It is in every build, and includes nothing of CUDA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "workloads/device/ranks.h"

namespace perfcast::workloads {

struct Gpu {
  int id = 0;  // for cudaSetDevice
  std::string name;
  size_t memory_bytes = 0;
  int multiprocessors = 0;
  uint64_t identity = 0;  // from its UUID, and never 0
  int sharers = 1;        // ranks that use it
};

// At least one. Throws Error: "not built with CUDA" or "no GPU: REASON". Nothing falls back to the CPU.
std::vector<Gpu> visible_gpus();

// Deals a node's GPUs to its ranks, which share them only if there are too few. `wanted` is a rank's number
// of GPUs, or 0 for all that fall to it. Throws BadInput if the node has fewer than that.
std::vector<Gpu> gpus_of_rank(const std::vector<Gpu>& visible, RankPlace on_node, int wanted);

// Collective. A launcher may show each rank other GPUs under the same numbers, so they are told apart by
// identity.
void count_sharers(const Ranks& ranks, std::vector<Gpu>& mine);

// Collective: all of the above.
std::vector<Gpu> choose_gpus(const Ranks& ranks, int wanted);

}  // namespace perfcast::workloads
