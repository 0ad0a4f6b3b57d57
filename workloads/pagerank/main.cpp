// The pagerank program: gets a graph, ranks it, and prints the leaders.
#include <fmt/core.h>

#include <string>

#include "workloads/pagerank/edge_list.h"
#include "workloads/pagerank/options.h"
#include "workloads/program/output.h"

namespace perfcast::workloads {
namespace {

constexpr size_t leader_count = 10;

struct Leader {
  uint64_t id;
  double score;

  bool operator<(const Leader& other) const {
    return score != other.score ? score > other.score : id < other.id;
  }
};

struct Summary {
  uint64_t edges;
  std::vector<Leader> leaders;
};

std::string as_json(const Solution& solution, const Summary& summary) {
  std::vector<Json> top;
  top.reserve(summary.leaders.size());
  for (const Leader& leader : summary.leaders)
    top.push_back(Json().add("vertex", leader.id).add("rank", leader.score));
  return Json()
      .add("vertices", solution.scores.partition().size())
      .add("edges", summary.edges)
      .add("iterations", solution.iterations)
      .add("resumed_from", 0)
      .add("change", solution.change)
      .add("seconds_per_iteration", solution.seconds / solution.iterations)
      .add("top", top)
      .line();
}

std::string as_text(const Solution& solution, const Summary& summary) {
  std::string text = fmt::format("{} vertices, {} edges: {} iterations in {:.3f}s\n{:>12}  PageRank\n",
                                 solution.scores.partition().size(), summary.edges, solution.iterations,
                                 solution.seconds, "vertex");
  for (const Leader& leader : summary.leaders)
    text += fmt::format("{:>12}  {:.9e}\n", leader.id, leader.score);
  return text;
}

void run(const Options& options) {
  const Graph graph = options.graph.empty() ? make_graph(options.recipe) : read_edge_list(options.graph);
  const Solution solution = solve_pagerank(graph.links, options.settings);
  const Summary summary{sum([](SparseRow row) { return uint64_t{row.size()}; }, graph.links),
                        least(
                            leader_count, [](uint64_t id, double score) { return Leader{id, score}; },
                            graph.ids, solution.scores)};
  const double tolerance = options.settings.tolerance;
  if (my_rank() == 0 && tolerance > 0 && solution.change >= tolerance) {
    fmt::print(
        stderr,
        "warning: the change is still {:.2g} after {} iterations; raise --max-iterations or --tolerance\n",
        solution.change, solution.iterations);
  }
  print_once(options.json ? as_json(solution, summary) : as_text(solution, summary));
}

}  // namespace
}  // namespace perfcast::workloads

int main(int argc, char** argv) {
  namespace workloads = perfcast::workloads;
  return workloads::run_job([&] {
    if (const auto options = workloads::parse_options(argc, argv)) workloads::run(*options);
  });
}
