#include "workloads/pagerank/options.h"

#include "base/error.h"
#include "workloads/program/flags.h"

namespace perfcast::workloads {

std::optional<PageRankOptions> parse_options(int argc, const char* const* argv) {
  PageRankOptions options;
  PowerIteration& settings = options.settings;
  ProgramFlags flags("pagerank", "Finds the vertices of a directed graph with the highest PageRank.",
                     "  mpirun -np 4 pagerank --graph wiki-Vote.txt\n"
                     "  mpirun -np 4 pagerank --graph web.txt.gz --checkpoint saved --out ranks.csv\n"
                     "  pagerank --vertices 1e6 --degree 10 --tolerance 0 --max-iterations 50 --json");
  flags.text("--graph", "EDGES", options.graph, "An edge list, plain or compressed: FROM TO on each line");
  flags.number("--vertices", options.recipe.vertices, 1, max_vector_size,
               "Make a graph with this many vertices");
  flags.number("--degree", options.recipe.degree, 0, 1e6, "Its mean number of links from a vertex");
  flags.number("--seed", options.recipe.seed, 0, 1e15, "Its random seed");
  flags.number("--damping", settings.damping, 0, 1, "The chance of following a link");
  flags.number("--tolerance", settings.tolerance, 0, 1,
               "Stop once the summed change is below this; 0 runs all iterations");
  flags.number("--max-iterations", settings.max_iterations, 1, 1e9, "Stop after this many iterations");
  flags.number("--chunk", settings.chunk_size, 1, 1e8, "Values in one message between ranks");
  std::string overlap = "on";
  flags.choice("--overlap", overlap, {"on", "off"}, "Send each message while the next is computed");
  flags.text("--checkpoint", "DIR", settings.checkpoint_folder,
             "Keep checkpoints here, and resume from the latest");
  flags.number("--checkpoint-every", settings.checkpoint_every, 1, 1e9, "Iterations between checkpoints");
  flags.number("--top", options.top, 1, 1e4, "Vertices to print");
  flags.text("--out", "FILE", options.out, "Write every vertex's PageRank as CSV");
  flags.toggle("--json", options.json, "Print the result as JSON");
  flags.exclude("--vertices", "--graph");
  flags.exclude("--degree", "--graph");
  flags.need("--checkpoint-every", "--checkpoint");
  if (!flags.parse(argc, argv)) return std::nullopt;
  settings.overlap = overlap == "on";
  if (options.graph.empty() && options.recipe.vertices == 0) {
    throw base::BadInput("there is no graph to rank",
                         "read one with --graph EDGES, or make one with --vertices N");
  }
  return options;
}

}  // namespace perfcast::workloads
