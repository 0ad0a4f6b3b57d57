// splz query: the shortest paths from one source.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/json.h"
#include "workloads/program/flags.h"
#include "workloads/program/output.h"
#include "workloads/program/output_file.h"
#include "workloads/splz/commands.h"
#include "workloads/splz/mapped_index.h"

namespace perfcast::workloads::splz {
namespace {

struct QueryAnswer {
  Tree tree;
  std::vector<uint64_t> distances;
  size_t reached = 0;
  __uint128_t distance_sum = 0;
  uint64_t distance_max = 0;
  double tree_seconds = 0;
  double distance_seconds = 0;
};

QueryAnswer answer_for(MappedIndex& index, Vertex source) {
  using Clock = std::chrono::steady_clock;
  QueryAnswer answer;
  const Clock::time_point start = Clock::now();
  index.find_tree(source, answer.tree);
  const Clock::time_point decoded = Clock::now();
  index.find_distances(source, answer.tree, answer.distances);
  answer.tree_seconds = std::chrono::duration<double>(decoded - start).count();
  answer.distance_seconds = std::chrono::duration<double>(Clock::now() - decoded).count();
  for (const uint64_t distance : answer.distances) {
    if (distance == unreached) continue;
    ++answer.reached;
    answer.distance_sum += distance;
    answer.distance_max = std::max(answer.distance_max, distance);
  }
  return answer;
}

// From the source to the target, by the users' numbers; empty if there is no way.
std::vector<Vertex> path_to(const MappedIndex& index, const QueryAnswer& answer, Vertex target) {
  if (answer.distances[target] == unreached) return {};
  std::vector<Vertex> path{target + 1};
  while (answer.tree[target] != no_parent) {
    target = index.parent_in(answer.tree, target);
    path.push_back(target + 1);
  }
  std::ranges::reverse(path);
  return path;
}

void write_tree(const MappedIndex& index, const QueryAnswer& answer, OutputFile& file) {
  std::string text = "vertex,distance,parent\n";
  for (Vertex vertex = 0; vertex < answer.distances.size(); ++vertex) {
    if (answer.distances[vertex] == unreached) continue;
    const std::string parent =
        answer.tree[vertex] == no_parent ? "" : std::to_string(index.parent_in(answer.tree, vertex) + 1);
    text += fmt::format("{},{},{}\n", vertex + 1, answer.distances[vertex], parent);
  }
  file.append(text);
  file.publish();
}

// `target` is the user's number, or 0.
std::string as_json(const MappedIndex& index, const QueryAnswer& answer, Vertex target) {
  nlohmann::ordered_json json = {{"reached", answer.reached},
                                 {"distance_sum", nullptr},
                                 {"distance_max", answer.distance_max},
                                 {"tree_seconds", answer.tree_seconds},
                                 {"distance_seconds", answer.distance_seconds}};
  if (target != 0) {
    const std::vector<Vertex> path = path_to(index, answer, target - 1);
    json["distance"] =
        path.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(answer.distances[target - 1]);
    json["path"] = path;
  }
  // The library has no number of 128 bits.
  constexpr std::string_view gap = "null";
  std::string line = base::json_line(json) + "\n";
  return line.replace(line.find(gap), gap.size(), fmt::format("{}", answer.distance_sum));
}

std::string as_text(const MappedIndex& index, const QueryAnswer& answer, Vertex target) {
  std::string text =
      fmt::format("reached       {} of {} vertices\ndistance sum  {}\ndistance max  {}\n", answer.reached,
                  answer.distances.size(), answer.distance_sum, answer.distance_max);
  if (target == 0) return text;
  const std::vector<Vertex> path = path_to(index, answer, target - 1);
  if (path.empty()) return text + fmt::format("there is no path to {}\n", target);
  return text + fmt::format("distance      {} to vertex {}\npath          {}\n", answer.distances[target - 1],
                            target, fmt::join(path, " "));
}

}  // namespace

void query(int argc, const char* const* argv) {
  std::string path;
  std::string out;
  Vertex source = 0;
  Vertex target = 0;
  uint64_t seed = 1;
  bool json = false;
  ProgramFlags flags("splz query", "Gives the shortest paths from one source to every vertex.",
                     "  splz query rome.splz --source 1 --target 3000\n"
                     "  splz query rome.splz --source 1 --out distances.csv --json");
  flags.text("index", "INDEX", path, "A file made by splz build");
  flags.number("--source", source, 1, max_vertices, "A vertex, numbered from 1 as in the graph's file");
  flags.number("--target", target, 1, max_vertices, "Also print the path to this vertex");
  flags.text("--out", "FILE", out, "Write each reached vertex, its distance and its parent as CSV");
  flags.number("--seed", seed, 0, 1e15, "Taken as by the other commands; a query draws nothing at random");
  flags.toggle("--json", json, "Print the result as JSON");
  flags.require("index");
  flags.require("--source");
  if (!flags.parse(argc, argv)) return;

  std::optional<OutputFile> file;
  if (!out.empty()) file.emplace(out, std::vector{path});
  MappedIndex index(path);
  const Vertex vertices = index.header().vertices;
  if (std::max(source, target) > vertices) {
    throw base::BadInput(fmt::format("{} has no vertex {}", path, std::max(source, target)),
                         fmt::format("give a number from 1 to {}", vertices));
  }
  const QueryAnswer answer = answer_for(index, source - 1);
  if (file) write_tree(index, answer, *file);
  print_once(json ? as_json(index, answer, target) : as_text(index, answer, target));
}

}  // namespace perfcast::workloads::splz
