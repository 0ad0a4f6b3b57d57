#include "workloads/pagerank/made_graph.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "workloads/program/random.h"

namespace perfcast::workloads {
namespace {

// At the peak: an edge in its row, in transit, and in its column; a vertex in six vectors and its row tables.
constexpr double bytes_per_edge = 16;
constexpr double bytes_per_vertex = 80;

// A Lomax distribution of shape 3: a heavy tail, yet a finite variance, which keeps the total near its mean.
size_t draw_degree(SeededRandom& random, double mean) {
  const double degree = 2 * mean * (1 / std::cbrt(1 - random.uniform()) - 1);
  return static_cast<size_t>(degree + random.uniform());
}

// Multiplying by it permutes the vertices, and a stride near the golden ratio deals the popular ones to all
// ranks.
uint64_t scattering_stride(uint64_t vertices) {
  auto stride = static_cast<uint64_t>(0.618 * static_cast<double>(vertices));
  while (std::gcd(stride, vertices) != 1) ++stride;
  return stride;
}

}  // namespace

SparseRows make_links(const GraphRecipe& recipe, Index first_vertex, Index count) {
  SparseRows rows{std::vector<size_t>(size_t{count} + 1), {}};
  for (Index row = 0; row < count; ++row) {
    SeededRandom random(recipe.seed, 2 * uint64_t{first_vertex + row});
    rows.starts[row + 1] = rows.starts[row] + draw_degree(random, recipe.degree);
  }
  rows.columns.resize(rows.starts.back());
  const uint64_t stride = scattering_stride(recipe.vertices);
  for (Index row = 0; row < count; ++row) {
    SeededRandom random(recipe.seed, 2 * uint64_t{first_vertex + row} + 1);
    for (size_t link = rows.starts[row]; link < rows.starts[row + 1]; ++link) {
      // Cubing gives the in-degrees a power law of exponent 2.5.
      const double u = random.uniform();
      const auto popularity = static_cast<uint64_t>(u * u * u * recipe.vertices);
      rows.columns[link] = popularity * stride % recipe.vertices;
    }
  }
  return rows;
}

Graph make_graph(const GraphRecipe& recipe) {
  const IndexPartition partition = IndexPartition::even(recipe.vertices);
  require_memory(partition.local_size() * (bytes_per_vertex + recipe.degree * bytes_per_edge),
                 "use more nodes, or lower --vertices or --degree");
  Vector<uint64_t> ids(partition);
  std::iota(ids.local().begin(), ids.local().end(), uint64_t{partition.local_first()});
  return {std::move(ids), {partition, make_links(recipe, partition.local_first(), partition.local_size())}};
}

}  // namespace perfcast::workloads
