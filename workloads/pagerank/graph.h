// A directed graph spread over the ranks.
#pragma once

#include <cstdint>

#include "workloads/distributed/matrix.h"
#include "workloads/distributed/vector.h"

namespace perfcast::workloads {

struct Graph {
  Vector<uint64_t> ids;     // what the user calls each vertex
  DistributedMatrix links;  // row v lists the vertices that v points to
};

}  // namespace perfcast::workloads
