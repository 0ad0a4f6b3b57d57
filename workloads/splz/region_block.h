// Finds and codes the trees of all vertices of one region: a block of the index (index_format.h).
#pragma once

#include <vector>

#include "workloads/splz/regions.h"
#include "workloads/splz/skeleton.h"

namespace perfcast::workloads::splz {

struct RegionBlock {
  std::vector<uint8_t> bytes;
  std::vector<uint64_t> offsets;  // of each vertex's record, in the region's order
};

// A vertex's dictionary is the tree of its ancestor `dictionary_distance` up in the root's tree, counting
// only the region's own vertices. Of those that the root does not reach, the first takes its place, and so
// on.
RegionBlock make_block(const JunctionNetwork& network, const Region& region, size_t dictionary_distance);

}  // namespace perfcast::workloads::splz
