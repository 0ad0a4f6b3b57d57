// Numbers sparse ids from 0 in their own order, so an id's index is the same on any number of ranks.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/distributed/vector.h"

namespace perfcast::workloads {

struct Numbering {
  Vector<uint64_t> ids;        // the distinct ids of all ranks, ascending
  std::vector<Index> indices;  // in `ids`, of each id that this rank brought
};

// Collective. Any rank may bring any ids, in any order and with repeats.
Numbering number_ids(const std::vector<uint64_t>& ids);

}  // namespace perfcast::workloads
