// splz bench: the time of a query from a random source, beside that of Dijkstra's algorithm.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <functional>

#include "base/json.h"
#include "workloads/program/flags.h"
#include "workloads/program/output.h"
#include "workloads/program/random.h"
#include "workloads/splz/commands.h"
#include "workloads/splz/mapped_index.h"

namespace perfcast::workloads::splz {
namespace {

// Distances and searches take so much longer than trees that this share of the sources times them as well.
constexpr size_t trees_per_search = 500;
constexpr size_t least_searches = 10;

// Processor time, which other jobs on the node disturb less than they do the clock.
double mean_seconds(const MappedIndex& index, size_t count, uint64_t seed,
                    const std::function<void(Vertex)>& work) {
  SeededRandom random(seed, 0);
  const std::clock_t start = std::clock();
  for (size_t i = 0; i < count; ++i) work(static_cast<Vertex>(random.below(index.header().vertices)));
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(count);
}

}  // namespace

void bench(int argc, const char* const* argv) {
  std::string path;
  size_t queries = 20'000;
  uint64_t seed = 1;
  bool json = false;
  ProgramFlags flags(
      "splz bench",
      "Times queries from random sources, with the index in memory, against Dijkstra's algorithm.",
      "  splz bench rome.splz --queries 1e5");
  flags.text("index", "INDEX", path, "A file made by splz build");
  flags.number("--queries", queries, 1, 1e9, "Trees to decode");
  flags.number("--seed", seed, 0, 1e15, "The random seed of the sources");
  flags.toggle("--json", json, "Print the result as JSON");
  flags.require("index");
  if (!flags.parse(argc, argv)) return;

  MappedIndex index(path);
  index.check_all_blocks();
  const LinkLists outgoing = reversed(index.incoming());
  Tree tree;
  std::vector<uint64_t> distances;
  ShortestPaths search;
  const size_t searches = std::max(queries / trees_per_search, least_searches);
  const double tree_seconds =
      mean_seconds(index, queries, seed, [&](Vertex source) { index.find_tree(source, tree); });
  const double both_seconds = mean_seconds(index, searches, seed, [&](Vertex source) {
    index.find_tree(source, tree);
    index.find_distances(source, tree, distances);
  });
  const double dijkstra_seconds = mean_seconds(index, searches, seed, [&](Vertex source) {
    dijkstra(outgoing.view(), std::span(&source, 1), search);
  });

  const double ratio = compression_ratio(index.header().vertices, index.file_bytes());
  if (json) {
    return print_once(base::json_line({{"queries", queries},
                                       {"tree_seconds", tree_seconds},
                                       {"tree_and_distance_seconds", both_seconds},
                                       {"dijkstra_seconds", dijkstra_seconds},
                                       {"speedup", dijkstra_seconds / tree_seconds},
                                       {"index_bytes", index.file_bytes()},
                                       {"compression_ratio", ratio}}) +
                      "\n");
  }
  print_once(fmt::format(
      "Dijkstra's algorithm  {:10.1f} us\n"
      "a tree                {:10.1f} us, {:.0f} times faster\n"
      "with its distances    {:10.1f} us, {:.1f} times faster\n"
      "the index             {:10.2f} MB, {:.1f} times smaller than the raw trees\n",
      dijkstra_seconds * 1e6, tree_seconds * 1e6, dijkstra_seconds / tree_seconds, both_seconds * 1e6,
      dijkstra_seconds / both_seconds, static_cast<double>(index.file_bytes()) / 1e6, ratio));
}

}  // namespace perfcast::workloads::splz
