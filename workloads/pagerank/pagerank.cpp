#include "workloads/pagerank/pagerank.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "base/error.h"
#include "workloads/distributed/checkpoint.h"
#include "workloads/distributed/map_reduce.h"
#include "workloads/program/random.h"

namespace perfcast::workloads {
namespace {

// A sum over vertices and edges, so neither the order of a file's lines nor the number of ranks matters.
uint64_t fingerprint_of(const Graph& graph, double damping) {
  const auto of_vertex = [](uint64_t id, SparseRow row) {
    uint64_t hash = mix(id, max_vector_size);
    for (const Index column : row) hash += mix(id, column);
    return hash;
  };
  return mix(sum(of_vertex, graph.ids, graph.links), std::bit_cast<uint64_t>(damping));
}

std::vector<Slice> state_of(PageRanks& solution) {
  return {slice("scores", solution.scores.partition().local_first(), solution.scores.local()),
          replicated("change", solution.change)};
}

void resume(Checkpoints& checkpoints, const PowerIteration& settings, PageRanks& solution) {
  const uint64_t step = checkpoints.load(state_of(solution)).value_or(0);
  if (std::cmp_greater(step, settings.max_iterations)) {
    throw base::BadInput(fmt::format("the checkpoint in {} is at iteration {}, beyond --max-iterations {}",
                                     settings.checkpoint_folder, step, settings.max_iterations),
                         "raise --max-iterations, or name another folder");
  }
  solution.iterations = solution.resumed_from = static_cast<int>(step);
}

void save(Checkpoints& checkpoints, PageRanks& solution) {
  const double start = MPI_Wtime();
  checkpoints.save(solution.iterations, state_of(solution));
  solution.checkpoint_seconds += MPI_Wtime() - start;
}

}  // namespace

PageRanks solve_pagerank(const Graph& graph, const PowerIteration& settings) {
  const DistributedMatrix& links = graph.links;
  const double vertices = links.partition.size();
  PageRanks solution{Vector<double>(links.partition, 1 / vertices)};
  std::optional<Checkpoints> checkpoints;
  if (!settings.checkpoint_folder.empty()) {
    resume(checkpoints.emplace(settings.checkpoint_folder, fingerprint_of(graph, settings.damping)), settings,
           solution);
    if (solution.resumed_from > 0 && solution.change < settings.tolerance) return solution;
  }

  MapReduce along_links(links, settings.chunk_size, settings.overlap);
  Vector<double> weights(links.partition);  // the part of a score that each link carries
  const auto weight_of = [&](SparseRow row) {
    return row.empty() ? 0 : settings.damping / static_cast<double>(row.size());
  };
  transform(weights, weight_of, links);
  Vector<double> shares(links.partition);
  Vector<double> next(links.partition);
  Vector<double>& scores = solution.scores;

  MPI_Barrier(MPI_COMM_WORLD);  // so that a slower rank's set-up is not timed
  const double start = MPI_Wtime();
  for (int iteration = solution.resumed_from + 1; iteration <= settings.max_iterations; ++iteration) {
    transform(shares, std::multiplies(), scores, weights);
    along_links.run(next, shares, std::identity(), std::plus(), 0);
    // What no link carried, from random jumps and dead ends alike, goes to all vertices evenly.
    const double spread = (1 - sum(std::identity(), next)) / vertices;
    transform(next, [spread](double carried) { return carried + spread; }, next);
    solution.change = sum([](double now, double before) { return std::abs(now - before); }, next, scores);
    solution.iterations = iteration;
    std::swap(scores, next);
    if (checkpoints && iteration % settings.checkpoint_every == 0) save(*checkpoints, solution);
    if (solution.change < settings.tolerance) break;
  }
  solution.seconds = MPI_Wtime() - start - solution.checkpoint_seconds;
  return solution;
}

}  // namespace perfcast::workloads
