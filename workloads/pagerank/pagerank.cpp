#include "workloads/pagerank/pagerank.h"

#include <cmath>
#include <functional>
#include <utility>

#include "workloads/distributed/map_reduce.h"

namespace perfcast::workloads {
namespace {

// The chance of following a link, as Brin and Page chose it.
constexpr double damping = 0.85;

}  // namespace

Solution solve_pagerank(const Matrix& links, const Settings& settings) {
  const double vertices = links.partition.size();
  MapReduce along_links(links, settings.chunk_size);
  Vector<double> weights(links.partition);  // the part of a score that each link carries
  transform(
      weights, [](SparseRow row) { return row.empty() ? 0 : damping / static_cast<double>(row.size()); },
      links);
  Vector<double> shares(links.partition);
  Vector<double> next(links.partition);
  Solution solution{Vector<double>(links.partition, 1 / vertices)};
  Vector<double>& scores = solution.scores;

  const double start = MPI_Wtime();
  for (int iteration = 1; iteration <= settings.max_iterations; ++iteration) {
    transform(shares, std::multiplies(), scores, weights);
    along_links.run(next, shares, std::identity(), std::plus(), 0);
    // What no link carried, from random jumps and dead ends alike, goes to all vertices evenly.
    const double spread = (1 - sum(std::identity(), next)) / vertices;
    transform(next, [spread](double carried) { return carried + spread; }, next);
    solution.change = sum([](double now, double before) { return std::abs(now - before); }, next, scores);
    solution.iterations = iteration;
    std::swap(scores, next);
    if (solution.change < settings.tolerance) break;
  }
  solution.seconds = MPI_Wtime() - start;
  return solution;
}

}  // namespace perfcast::workloads
