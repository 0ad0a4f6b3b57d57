// Reads a graph from an edge list in SNAP's form.
#pragma once

#include <string>

#include "workloads/pagerank/graph.h"

namespace perfcast::workloads {

// Collective. Rank 0 streams the file, plain or compressed, and deals the edges out, so only it needs to see
// the file. The vertices are the ids that occur. Throws BadInput on every rank.
Graph read_edge_list(const std::string& path);

}  // namespace perfcast::workloads
