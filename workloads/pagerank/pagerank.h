// PageRank by power iteration. A vertex's PageRank is called its score here, since a rank is an MPI process.
#pragma once

#include <string>

#include "workloads/pagerank/graph.h"

namespace perfcast::workloads {

struct PowerIteration {
  double damping = 0.85;     // the chance of following a link, as Brin and Page chose it
  double tolerance = 1e-10;  // on the summed change of the scores; 0 runs every iteration
  int max_iterations = 1000;
  int chunk_size = 16384;  // values in a message: 128 KiB, long enough to hide a network's latency
  bool overlap = true;
  std::string checkpoint_folder;  // empty for no checkpoints
  int checkpoint_every = 10;
};

struct PageRanks {
  Vector<double> scores;  // they sum to 1
  int iterations = 0;     // with those before resuming
  int resumed_from = 0;
  double change = 0;   // in the last iteration
  double seconds = 0;  // in this job's iterations, without set-up and checkpoints
  double checkpoint_seconds = 0;
};

// Collective. A vertex without links spreads its score over all vertices. Resumes from the folder's latest
// checkpoint, and throws BadInput if that is of another graph or damping.
PageRanks solve_pagerank(const Graph& graph, const PowerIteration& settings);

}  // namespace perfcast::workloads
