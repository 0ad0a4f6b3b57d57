// An MPI job that checks the library's operations against plain loops over the whole matrix.
#include <functional>
#include <limits>
#include <map>

#include "base/error.h"
#include "workloads/distributed/map_reduce.h"
#include "workloads/distributed/reduce_by_key.h"
#include "workloads/pagerank/made_graph.h"

namespace perfcast::workloads {
namespace {

constexpr GraphRecipe recipe{.vertices = 9000, .degree = 3};

void expect(bool holds, const char* operation) {
  together([&] {
    if (!holds) throw base::Error(std::string(operation) + " is wrong");
  });
}

void check_reduce(const DistributedMatrix& matrix, const SparseRows& whole) {
  size_t longest = 0;
  for (size_t row = 0; row < whole.size(); ++row) longest = std::max(longest, whole[row].size());
  const auto larger = [](size_t a, size_t b) { return std::max(a, b); };
  expect(reduce(size_t{0}, larger, [](SparseRow row) { return row.size(); }, matrix) == longest, "reduce");
}

// The least of twice each row's columns: a product with the matrix, in which the sum is a minimum.
void check_map_reduce(const Graph& graph, const SparseRows& whole) {
  constexpr double none = std::numeric_limits<double>::infinity();
  const IndexPartition& partition = graph.links.partition;
  Vector<double> out(partition);
  MapReduce(transposed(graph.links), 50)
      .run(
          out, graph.ids, [](uint64_t id) { return 2 * static_cast<double>(id); },
          [](double a, double b) { return std::min(a, b); }, none);
  std::vector<double> expected;
  for (Index row = 0; row < partition.local_size(); ++row) {
    const SparseRow columns = whole[partition.local_first() + row];
    expected.push_back(columns.empty() ? none : 2.0 * std::ranges::min(columns));
  }
  expect(std::ranges::equal(out.local(), expected), "MapReduce");
}

void check_reduce_by_key(const DistributedMatrix& matrix, const SparseRows& whole) {
  constexpr uint64_t key_step = 1'000'000'007;
  std::map<uint64_t, int> expected;
  for (const Index column : whole.columns) ++expected[column * key_step];
  const auto count_columns = [](SparseRow row, const auto& emit) {
    for (const Index column : row) emit(column * key_step, 1);
  };
  // Back to back, so that a quick rank's second stream meets a slow rank's first.
  for (const auto& counts : {reduce_by_key<int>(matrix, count_columns, std::plus(), 7),
                             reduce_by_key<int>(matrix, count_columns, std::plus())}) {
    const auto is_right = [&](const Pair<int>& pair) { return expected.at(pair.key) == pair.value; };
    expect(counts.partition().size() == expected.size() && std::ranges::all_of(counts.local(), is_right),
           "reduce_by_key");
  }
}

void check_all() {
  const Graph graph = make_graph(recipe);
  const SparseRows whole = make_links(recipe, 0, recipe.vertices);
  check_reduce(graph.links, whole);
  check_map_reduce(graph, whole);
  check_reduce_by_key(graph.links, whole);
}

}  // namespace
}  // namespace perfcast::workloads

int main() { return perfcast::workloads::run_job(perfcast::workloads::check_all); }
