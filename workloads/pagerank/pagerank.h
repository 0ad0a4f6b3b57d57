// PageRank by power iteration. A vertex's PageRank is called its score here, since a rank is an MPI process.
#pragma once

#include "workloads/distributed/matrix.h"
#include "workloads/distributed/vector.h"

namespace perfcast::workloads {

struct Settings {
  double tolerance = 1e-10;  // on the summed change of the scores; 0 runs every iteration
  int max_iterations = 1000;
  int chunk_size = 16384;  // values in a message: 128 KiB, long enough to hide a network's latency
};

struct Solution {
  Vector<double> scores;  // they sum to 1
  int iterations = 0;
  double change = 0;   // in the last iteration
  double seconds = 0;  // in the iterations, without set-up
};

// Collective. A vertex without links spreads its score over all vertices.
Solution solve_pagerank(const Matrix& links, const Settings& settings);

}  // namespace perfcast::workloads
