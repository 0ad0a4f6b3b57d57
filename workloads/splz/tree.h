// A shortest-path tree, in a byte a vertex: which of the vertex's incoming links leads to its parent.
#pragma once

#include <vector>

#include "workloads/splz/dijkstra.h"
#include "workloads/splz/road_graph.h"

namespace perfcast::workloads::splz {

using Tree = std::vector<uint8_t>;
// Of the source, and of the vertices that it does not reach.
constexpr uint8_t no_parent = max_incoming;

// Each vertex's distance along the tree, or `unreached`. False if the bytes are no tree of that source.
[[nodiscard]] bool measure_tree(Links incoming, const Tree& tree, Vertex source,
                                std::vector<uint64_t>& distances);

}  // namespace perfcast::workloads::splz
