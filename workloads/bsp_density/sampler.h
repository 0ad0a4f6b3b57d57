// Sequential importance sampling of partitions. Every rank runs it alike, from the same seed and counts.
#pragma once

#include <cstdint>
#include <span>

#include "workloads/bsp_density/counter.h"
#include "workloads/bsp_density/points.h"
#include "workloads/bsp_density/regions.h"

namespace perfcast::workloads::bsp {

struct Sampling {
  uint64_t seed = 1;
  int particles = 200;
  int resample_every = 4;  // levels
  int patience = 10;       // levels without a better partition, after which it stops
  uint32_t max_regions = 1'000'000;
};

// Collective: the best partition met, of the `points` that all ranks' counters have loaded.
Regions sample_regions(RegionCounter& counter, uint32_t points, std::span<const Values> axes,
                       const Sampling& sampling);

}  // namespace perfcast::workloads::bsp
