// Makes a graph of any size in which, as on the web, a few vertices have most of the links.
#pragma once

#include <cstdint>

#include "workloads/pagerank/graph.h"

namespace perfcast::workloads {

struct GraphRecipe {
  Index vertices = 0;
  double degree = 16;  // the mean number of links from a vertex
  uint64_t seed = 1;
};

// A vertex's links depend on the recipe alone, so every number of ranks makes the same graph.
SparseRows make_links(const GraphRecipe& recipe, Index first_vertex, Index count);

// Collective. Throws BadInput if the graph would not fit in memory.
Graph make_graph(const GraphRecipe& recipe);

}  // namespace perfcast::workloads
