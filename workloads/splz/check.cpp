// splz check: every checksum of an index, and its distances against Dijkstra's.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/json.h"
#include "workloads/program/flags.h"
#include "workloads/program/output.h"
#include "workloads/program/world.h"
#include "workloads/splz/commands.h"
#include "workloads/splz/mapped_index.h"
#include "workloads/splz/regions.h"

namespace perfcast::workloads::splz {
namespace {

// Takes this rank's share of the sources.
void compare_with_dijkstra(MappedIndex& index, const std::vector<Vertex>& sources) {
  const LinkLists outgoing = reversed(index.incoming());
  Tree tree;
  std::vector<uint64_t> distances;
  ShortestPaths search;
  for (size_t i = my_rank(); i < sources.size(); i += rank_count()) {
    index.find_tree(sources[i], tree);
    index.find_distances(sources[i], tree, distances);
    dijkstra(outgoing.view(), std::span(&sources[i], 1), search);
    const auto [given, right] = std::ranges::mismatch(distances, search.distances);
    if (given == distances.end()) continue;
    throw base::Error(fmt::format("from vertex {} to {} the index gives {}, and Dijkstra's algorithm {}",
                                  sources[i] + 1, given - distances.begin() + 1, *given, *right));
  }
}

}  // namespace

void check(int argc, const char* const* argv) {
  std::string path;
  Vertex count = 1000;
  bool all = false;
  uint64_t seed = 1;
  bool json = false;
  ProgramFlags flags("splz check",
                     "Checks a whole index for damage, and its distances against Dijkstra's algorithm.",
                     "  mpirun -np 4 splz check rome.splz --all");
  flags.text("index", "INDEX", path, "A file made by splz build");
  flags.number("--sources", count, 0, max_vertices, "Compare the distances from this many random vertices");
  flags.toggle("--all", all, "Or from every vertex");
  flags.number("--seed", seed, 0, 1e15, "The random seed of the sources");
  flags.toggle("--json", json, "Print the result as JSON");
  flags.require("index");
  flags.exclude("--all", "--sources");
  if (!flags.parse(argc, argv)) return;

  std::optional<MappedIndex> index;
  together([&] {
    index.emplace(path);
    if (my_rank() == 0) index->check_all_blocks();
  });
  const Vertex vertices = index->header().vertices;
  count = all ? vertices : std::min(count, vertices);
  together([&] { compare_with_dijkstra(*index, random_vertices(vertices, count, seed)); });
  print_once(json ? base::json_line({{"vertices", vertices}, {"sources", count}}) + "\n"
                  : fmt::format("{} is sound, and has Dijkstra's distances from {} of {} sources\n", path,
                                count, vertices));
}

}  // namespace perfcast::workloads::splz
