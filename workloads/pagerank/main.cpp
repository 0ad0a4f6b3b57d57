// The pagerank program: gets a graph, ranks it, and prints the leaders.
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/json.h"
#include "workloads/distributed/exchange.h"
#include "workloads/pagerank/edge_list.h"
#include "workloads/pagerank/options.h"
#include "workloads/program/output.h"
#include "workloads/program/output_file.h"

namespace perfcast::workloads {
namespace {

// Rank 0 holds this many lines of one other rank at a time, about 8 MB.
constexpr size_t lines_per_round = 1 << 18;

struct Leader {
  uint64_t id;
  double score;

  bool operator<(const Leader& other) const {
    return score != other.score ? score > other.score : id < other.id;
  }
};

struct GraphSummary {
  uint64_t edges;
  std::vector<Leader> leaders;
};

std::string as_json(const PageRanks& solution, const GraphSummary& summary) {
  std::vector<nlohmann::ordered_json> top;
  top.reserve(summary.leaders.size());
  for (const Leader& leader : summary.leaders) top.push_back({{"vertex", leader.id}, {"rank", leader.score}});
  return base::json_line({{"vertices", solution.scores.partition().size()},
                          {"edges", summary.edges},
                          {"iterations", solution.iterations},
                          {"resumed_from", solution.resumed_from},
                          {"change", solution.change},
                          {"seconds_per_iteration",
                           solution.seconds / std::max(1, solution.iterations - solution.resumed_from)},
                          {"checkpoint_seconds", solution.checkpoint_seconds},
                          {"top", top}}) +
         "\n";
}

std::string as_text(const PageRanks& solution, const GraphSummary& summary) {
  const std::string resumed =
      solution.resumed_from == 0 ? "" : fmt::format(", resumed from {},", solution.resumed_from);
  std::string text = fmt::format("{} vertices, {} edges: {} iterations{} in {:.3f}s\n{:>12}  PageRank\n",
                                 solution.scores.partition().size(), summary.edges, solution.iterations,
                                 resumed, solution.seconds, "vertex");
  for (const Leader& leader : summary.leaders)
    text += fmt::format("{:>12}  {:.9e}\n", leader.id, leader.score);
  return text;
}

// Collective. Only rank 0 has the file.
void write_scores(OutputFile* file, const Vector<uint64_t>& ids, const Vector<double>& scores) {
  on_rank_0([&] { file->append("vertex,rank\n"); });
  for (int rank = 0; rank < rank_count(); ++rank) {
    const size_t count = ids.partition().size(rank);
    for (size_t first = 0; first < count; first += lines_per_round) {
      std::vector<char> text;
      for (size_t i = first; rank == my_rank() && i < std::min(first + lines_per_round, count); ++i) {
        // Clang cannot link format_to with the fmt that GCC has built.
        const std::string line = fmt::format("{},{}\n", ids.local()[i], scores.local()[i]);
        text.insert(text.end(), line.begin(), line.end());
      }
      text = std::move(to_rank_0(std::move(text))[rank]);
      on_rank_0([&] { file->append(std::as_bytes(std::span(text))); });
    }
  }
  on_rank_0([&] { file->publish(); });
}

void run(const PageRankOptions& options) {
  const auto out = open_on_rank_0(options.out, {options.graph});
  const Graph graph = options.graph.empty() ? make_graph(options.recipe) : read_edge_list(options.graph);
  const PageRanks solution = solve_pagerank(graph, options.settings);
  const auto as_leader = [](uint64_t id, double score) { return Leader{id, score}; };
  const GraphSummary summary{sum([](SparseRow row) { return uint64_t{row.size()}; }, graph.links),
                             least(options.top, as_leader, graph.ids, solution.scores)};
  const double tolerance = options.settings.tolerance;
  if (tolerance > 0 && solution.change >= tolerance) {
    warn_once(
        fmt::format("the change is still {:.2g} after {} iterations; raise --max-iterations or --tolerance",
                    solution.change, solution.iterations));
  }
  if (!options.out.empty()) write_scores(out.get(), graph.ids, solution.scores);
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
