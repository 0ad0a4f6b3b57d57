// The command line of pagerank.
#pragma once

#include <optional>
#include <string>

#include "workloads/pagerank/made_graph.h"
#include "workloads/pagerank/pagerank.h"

namespace perfcast::workloads {

struct PageRankOptions {
  std::string graph;  // without it, the graph is made from the recipe
  GraphRecipe recipe;
  PowerIteration settings;
  size_t top = 10;
  std::string out;  // empty for no file of all scores
  bool json = false;
};

// Nothing if --help was asked for, and printed. Throws BadInput.
std::optional<PageRankOptions> parse_options(int argc, const char* const* argv);

}  // namespace perfcast::workloads
