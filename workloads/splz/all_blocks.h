// Shares the making of an index's blocks among ranks and threads.
#pragma once

#include <functional>
#include <vector>

#include "workloads/splz/region_block.h"

namespace perfcast::workloads::splz {

// Collective; every rank has the whole network and all regions. Rank 0 gets the blocks in the regions' order,
// so the index does not depend on who made them, and it alone needs to see the file. The work goes in rounds,
// and only one round's blocks are held at a time.
void make_all_blocks(const JunctionNetwork& network, const std::vector<Region>& regions,
                     size_t dictionary_distance, size_t threads,
                     const std::function<void(const Region&, const RegionBlock&)>& take);

}  // namespace perfcast::workloads::splz
