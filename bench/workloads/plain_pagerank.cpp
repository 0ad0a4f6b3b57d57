// The textbook PageRank loop over compressed rows, on one core, on the graph that `pagerank --vertices`
// makes.
//
//   bench_plain_pagerank VERTICES DEGREE ITERATIONS
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>

#include "workloads/pagerank/made_graph.h"

int main(int argc, char** argv) {
  using namespace perfcast::workloads;
  if (argc != 4) {
    fmt::print(stderr, "usage: bench_plain_pagerank VERTICES DEGREE ITERATIONS\n");
    return 2;
  }
  const auto vertices = static_cast<Index>(std::strtod(argv[1], nullptr));
  const SparseRows out =
      make_links({.vertices = vertices, .degree = std::strtod(argv[2], nullptr)}, 0, vertices);
  const long iterations = std::strtol(argv[3], nullptr, 10);
  std::vector<Entry> entries;
  for (Index from = 0; from < vertices; ++from) {
    for (const Index to : out[from]) entries.push_back({to, from});
  }
  const SparseRows in = group_by_row(entries, vertices);

  std::vector<double> scores(vertices, 1.0 / vertices);
  std::vector<double> shares(vertices);
  double change = 0;
  const auto start = std::chrono::steady_clock::now();
  for (long iteration = 0; iteration < iterations; ++iteration) {
    double stranded = 0;
    for (Index v = 0; v < vertices; ++v) {
      if (out[v].empty()) stranded += scores[v];
      shares[v] = out[v].empty() ? 0 : scores[v] / static_cast<double>(out[v].size());
    }
    const double spread = (0.15 + 0.85 * stranded) / vertices;
    change = 0;
    for (Index v = 0; v < vertices; ++v) {
      double total = 0;
      for (const Index from : in[v]) total += shares[from];
      change += std::abs(spread + 0.85 * total - scores[v]);
      scores[v] = spread + 0.85 * total;
    }
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print(R"({{"seconds_per_iteration": {}, "change": {}, "top": [{{"rank": {}}}]}})"
             "\n",
             seconds.count() / static_cast<double>(iterations), change, std::ranges::max(scores));
}
