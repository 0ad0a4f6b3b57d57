// The pagerank program: gets a graph, ranks it, and prints the leaders.
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>

#include "base/error.h"
#include "workloads/pagerank/edge_list.h"
#include "workloads/pagerank/options.h"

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
  std::string top;
  for (const Leader& leader : summary.leaders) {
    top += fmt::format(R"({}{{"vertex": {}, "rank": {}}})", top.empty() ? "" : ", ", leader.id, leader.score);
  }
  return fmt::format(R"({{"vertices": {}, "edges": {}, "iterations": {}, "resumed_from": 0, "change": {}, )"
                     R"("seconds_per_iteration": {}, "top": [{}]}})"
                     "\n",
                     solution.scores.partition().size(), summary.edges, solution.iterations, solution.change,
                     solution.seconds / solution.iterations, top);
}

std::string as_text(const Solution& solution, const Summary& summary) {
  std::string text = fmt::format("{} vertices, {} edges: {} iterations in {:.3f}s\n{:>12}  PageRank\n",
                                 solution.scores.partition().size(), summary.edges, solution.iterations,
                                 solution.seconds, "vertex");
  for (const Leader& leader : summary.leaders)
    text += fmt::format("{:>12}  {:.9e}\n", leader.id, leader.score);
  return text;
}

void print_once(const std::string& text) {
  if (my_rank() == 0 && (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0)) {
    throw base::Error(fmt::format("cannot write the result: {}", std::strerror(errno)));
  }
}

void run(const Options& options) {
  if (options.help) return print_once(*options.help);
  const Graph graph = options.graph ? read_edge_list(*options.graph) : make_graph(options.recipe);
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
  return workloads::run_job([&] { workloads::run(workloads::parse_options(argc, argv)); });
}
