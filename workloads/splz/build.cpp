// splz build: from a graph to its index.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/cores.h"
#include "base/error.h"
#include "base/json.h"
#include "workloads/program/flags.h"
#include "workloads/program/output.h"
#include "workloads/program/world.h"
#include "workloads/splz/all_blocks.h"
#include "workloads/splz/commands.h"
#include "workloads/splz/dimacs.h"
#include "workloads/splz/index_writer.h"
#include "workloads/splz/made_roads.h"

namespace perfcast::workloads::splz {
namespace {

// On every rank, at the peak: the arcs as read, both ways round and as links; the regions and their search.
constexpr double bytes_per_arc = 64;
constexpr double bytes_per_vertex = 64;
// On every thread: a skeleton, some ten searches on it, and its round's blocks.
constexpr double thread_bytes_per_vertex = 150;
constexpr double progress_interval_seconds = 10;

struct BuildOptions {
  std::string graph;  // without it, the graph is made
  std::string coordinates;
  std::string out;
  Vertex vertices = 0;
  uint64_t seed = 1;
  double region_factor = 1;
  Vertex regions = 0;
  uint32_t dictionary_distance = 4;
  size_t threads = 0;
  bool json = false;
};

std::optional<BuildOptions> parse_options(int argc, const char* const* argv) {
  BuildOptions options;
  ProgramFlags flags(
      "splz build", "Finds the shortest-path tree of every vertex, and compresses them into an index.",
      "  mpirun -np 4 splz build luxembourg.gr --out luxembourg.splz\n"
      "  splz build --vertices 2e4 --region-factor 2 --dictionary-distance 8 --out made.splz --json");
  flags.text("graph", "GRAPH.gr", options.graph, "A DIMACS graph, plain or compressed");
  flags.text("--out", "INDEX", options.out, "The file to write");
  flags.text("--coordinates", "FILE.co", options.coordinates,
             "Cut the regions by place, not by distance along the roads");
  flags.number("--vertices", options.vertices, 1, max_vertices,
               "Make a road network with this many vertices");
  flags.number("--seed", options.seed, 0, 1e15, "The random seed of the regions and of a made network");
  flags.number("--region-factor", options.region_factor, 1e-4, 1e4,
               "Regions, as a multiple of sqrt(vertices)");
  flags.number("--regions", options.regions, 1, max_vertices, "Or their number");
  flags.number("--dictionary-distance", options.dictionary_distance, 1, 1024,
               "Code a tree against that of the ancestor this many arcs up");
  flags.number("--threads", options.threads, 1, 1024,
               "On each rank; 1 with several ranks, else one for each core");
  flags.toggle("--json", options.json, "Print the result as JSON");
  flags.require("--out");
  flags.exclude("--vertices", "graph");
  flags.exclude("--coordinates", "--vertices");
  flags.exclude("--regions", "--region-factor");
  if (!flags.parse(argc, argv)) return std::nullopt;
  if (options.graph.empty() && options.vertices == 0) {
    throw base::BadInput("there is no graph to index", "name a file, or make one with --vertices N");
  }
  if (options.threads == 0) options.threads = rank_count() > 1 ? 1 : base::allowed_cores().size();
  return options;
}

Vertex region_count(const BuildOptions& options, Vertex vertices) {
  const double asked =
      options.regions > 0 ? options.regions : std::round(options.region_factor * std::sqrt(vertices));
  return static_cast<Vertex>(std::clamp<double>(asked, 1, vertices));
}

// Collective. Only rank 0 has the file.
void require_room(const BuildOptions& options, const OutputFile* file, Vertex vertices, size_t arcs) {
  const double root_bytes = static_cast<double>(region_count(options, vertices)) * vertices;
  on_rank_0([&] {
    if (root_bytes <= static_cast<double>(file->room())) return;
    throw base::BadInput(fmt::format("{} needs over {:.1f} GB, and its disk has {:.1f} GB free", options.out,
                                     root_bytes / 1e9, static_cast<double>(file->room()) / 1e9),
                         "lower --region-factor, or write to another disk");
  });
  const double thread_bytes =
      static_cast<double>(options.threads) * (thread_bytes_per_vertex + options.dictionary_distance);
  require_memory(static_cast<double>(arcs) * bytes_per_arc + vertices * (bytes_per_vertex + thread_bytes),
                 "use fewer ranks or --threads on a node");
}

// Collective. Rank 0 reads the files.
std::pair<Roads, std::vector<MapPoint>> load(const BuildOptions& options, const OutputFile* file) {
  if (options.graph.empty()) {
    require_room(options, file, options.vertices, size_t{options.vertices} * 2);
    return {make_roads(options.vertices, options.seed), {}};
  }
  Roads roads;
  std::vector<MapPoint> points;
  on_rank_0([&] { roads = read_roads(options.graph); });
  roads.vertices = sum_over_ranks(uint64_t{roads.vertices});
  require_room(options, file, roads.vertices, sum_over_ranks(uint64_t{roads.arcs.size()}));
  if (!options.coordinates.empty())
    on_rank_0([&] { points = read_coordinates(options.coordinates, roads.vertices); });
  broadcast_list(roads.arcs);
  broadcast_list(points);
  return {std::move(roads), std::move(points)};
}

void report(const BuildOptions& options, const Roads& roads, size_t regions, uint64_t bytes, double seconds) {
  const double ratio = compression_ratio(roads.vertices, bytes);
  if (options.json) {
    return print_once(base::json_line({{"vertices", roads.vertices},
                                       {"arcs", roads.arcs.size()},
                                       {"regions", regions},
                                       {"dictionary_distance", options.dictionary_distance},
                                       {"index_bytes", bytes},
                                       {"compression_ratio", ratio},
                                       {"seconds", seconds}}) +
                      "\n");
  }
  print_once(
      fmt::format("{} vertices, {} arcs, {} regions: built in {:.1f}s\n"
                  "{} has {:.2f} MB; the raw trees are {:.1f} times that\n"
                  "  ask it with: splz query {} --source 1\n",
                  roads.vertices, roads.arcs.size(), regions, seconds, options.out,
                  static_cast<double>(bytes) / 1e6, ratio, options.out));
}

void run_build(const BuildOptions& options) {
  const double start = MPI_Wtime();
  const auto file = open_on_rank_0(options.out, {options.graph, options.coordinates});
  const auto loaded = load(options, file.get());
  const Roads& roads = loaded.first;
  const std::vector<MapPoint>& points = loaded.second;
  const LinkLists incoming = incoming_links(roads);
  const JunctionNetwork network(incoming.view());
  const Vertex count = region_count(options, roads.vertices);
  const std::vector<Region> regions = points.empty() ? regions_by_distance(roads, count, options.seed)
                                                     : regions_by_coordinates(points, count, options.seed);

  std::optional<IndexWriter> writer;
  on_rank_0([&] { writer.emplace(*file, roads.vertices, options.dictionary_distance); });
  size_t trees = 0;
  double last_progress = start;
  make_all_blocks(network, regions, options.dictionary_distance, options.threads,
                  [&](const Region& region, const RegionBlock& block) {
                    writer->add(region, block);
                    trees += region.size();
                    if (MPI_Wtime() - last_progress < progress_interval_seconds) return;
                    last_progress = MPI_Wtime();
                    fmt::print(stderr, "{} of {} trees after {:.0f}s\n", trees, roads.vertices,
                               last_progress - start);
                  });
  on_rank_0([&] { writer->finish(incoming.view()); });
  if (file) report(options, roads, regions.size(), file->size(), MPI_Wtime() - start);
}

}  // namespace

void build(int argc, const char* const* argv) {
  if (const auto options = parse_options(argc, argv)) run_build(*options);
}

}  // namespace perfcast::workloads::splz
