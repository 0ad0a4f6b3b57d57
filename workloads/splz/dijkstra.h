// Dijkstra's algorithm on a binary heap: what the index is checked and timed against.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "workloads/splz/road_graph.h"

namespace perfcast::workloads::splz {

constexpr uint64_t unreached = std::numeric_limits<uint64_t>::max();

struct ShortestPaths {
  std::vector<uint64_t> distances;
  std::vector<Vertex> parents;  // of the reached vertices; a source is its own
  std::vector<Vertex> order;    // the reached vertices, nearest first
};

// From the nearest of the sources, which are distinct. Reuses the memory of `search`.
void dijkstra(Links outgoing, std::span<const Vertex> sources, ShortestPaths& search);

}  // namespace perfcast::workloads::splz
