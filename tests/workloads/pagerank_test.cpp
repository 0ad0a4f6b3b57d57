#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/support/sandbox.h"
#include "workloads/pagerank/made_graph.h"

namespace perfcast::workloads {
namespace {

using testing::HasSubstr;

// The textbook iteration, on one process.
std::vector<double> reference_scores(const SparseRows& links, int iterations) {
  const auto vertices = static_cast<double>(links.size());
  std::vector<double> scores(links.size(), 1 / vertices);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    std::vector<double> next(links.size());
    double stranded = 0;
    for (size_t from = 0; from < links.size(); ++from) {
      if (links[from].empty()) stranded += scores[from];
      for (const Index to : links[from]) next[to] += scores[from] / static_cast<double>(links[from].size());
    }
    for (size_t v = 0; v < links.size(); ++v)
      scores[v] = 0.15 / vertices + 0.85 * (next[v] + stranded / vertices);
  }
  return scores;
}

// Vertex v has the id v * id_step.
void expect_leaders(const nlohmann::json& result, const std::vector<double>& scores, uint64_t id_step,
                    double error) {
  std::vector<double> best = scores;
  std::ranges::sort(best, std::greater());
  ASSERT_EQ(result["top"].size(), std::min<size_t>(10, scores.size()));
  for (size_t place = 0; place < result["top"].size(); ++place) {
    const nlohmann::json& leader = result["top"][place];
    EXPECT_NEAR(leader["rank"].get<double>(), best[place], error);
    EXPECT_EQ(leader["vertex"].get<uint64_t>() % id_step, 0);
    EXPECT_NEAR(scores.at(leader["vertex"].get<uint64_t>() / id_step), best[place], error);
  }
}

TEST(Pagerank, AMadeGraphGetsTheSerialAnswerOnAnyNumberOfRanks) {
  const tests::Sandbox box;
  const SparseRows links = make_links({.vertices = 5000, .degree = 4, .seed = 7}, 0, 5000);
  for (const std::string launcher : {"", "mpirun -np 2", "mpirun -np 3"}) {
    const auto result = box.json(
        launcher +
        " pagerank --vertices 5e3 --degree 4 --seed 7 --tolerance 0 --max-iterations 7 --chunk 100 --json");
    EXPECT_EQ(result["iterations"], 7);
    EXPECT_EQ(result["resumed_from"], 0);
    EXPECT_EQ(result["edges"], links.columns.size());
    expect_leaders(result, reference_scores(links, 7), 1, 1e-14);
  }
}

TEST(Pagerank, ALongCompressedFileWithSparseIdsConvergesToTheSerialAnswer) {
  const tests::Sandbox box;
  constexpr uint64_t id_step = 9'000'000'000'000'001;
  const SparseRows links = make_links({.vertices = 2000, .degree = 150}, 0, 2000);
  std::string text = "# From\tTo\r\n\r\n";
  for (size_t from = links.size(); from-- > 0;) {
    for (const Index to : links[from]) text += fmt::format("{}\t{}\r\n", from * id_step, to * id_step);
  }
  box.write("edges", text);
  const auto result = box.json("gzip -1 edges && mpirun -np 3 pagerank --graph edges.gz --json");
  EXPECT_EQ(result["vertices"], 2000);
  EXPECT_EQ(result["edges"], links.columns.size());
  EXPECT_LT(result["iterations"], 100);
  expect_leaders(result, reference_scores(links, 100), id_step, 1e-10);
}

TEST(Pagerank, RanksMayOutnumberTheVertices) {
  const tests::Sandbox box;
  const auto result = box.json("echo ' 0, 5 # the only edge' | mpirun -np 4 pagerank --graph - --json");
  // From a = 0.15 / 2 + 0.85 b / 2 and a + b = 1.
  expect_leaders(result, {20.0 / 57, 37.0 / 57}, 5, 1e-9);
}

TEST(Pagerank, ABadLineIsNamedOnceAndEndsEveryRank) {
  const tests::Sandbox box;
  const tests::Outcome outcome =
      box.run("(yes '1 2' | head -n 300000; echo '3 x') > edges; mpirun -np 2 pagerank --graph edges");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("error: edges:300001: '3 x' is not an edge"));
  EXPECT_EQ(outcome.err.find("error: edges"), outcome.err.rfind("error: edges"));
}

TEST(Pagerank, BadInputExitsWithTwo) {
  const tests::Sandbox box;
  const std::map<std::string, std::string> faults{
      {"pagerank", "--graph EDGES"},
      {"pagerank --graph missing", "missing: No such file"},
      {"pagerank --graph a --vertices 5", "excludes"},
      {"pagerank --vertices 2.5", "--vertices cannot be '2.5'"},
      {"pagerank --vertices 4e9 --degree 1e6", "GB on a node that has"},
      {"echo '# nothing' | pagerank --graph -", "standard input holds no edges"},
      {"echo '1 2 0.5' | pagerank --graph -", ":1: '1 2 0.5' is not an edge"},
      {"echo '1 99999999999999999999' | pagerank --graph -", "is not an edge"},
  };
  for (const auto& [line, message] : faults) {
    const tests::Outcome outcome = box.run(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Pagerank, StoppingShortOfTheToleranceIsSaid) {
  const tests::Outcome outcome = tests::Sandbox().run("pagerank --vertices 100 --max-iterations 2");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("2 iterations"));
  EXPECT_THAT(outcome.err, HasSubstr("raise --max-iterations"));
}

TEST(Pagerank, HelpShowsAnExample) {
  EXPECT_THAT(tests::Sandbox().output("pagerank --help"), HasSubstr("mpirun -np 4 pagerank --graph"));
}

TEST(MadeGraph, HasTheAskedDegreeHubsAndDeadEnds) {
  constexpr Index vertices = 50'000;
  const SparseRows links = make_links({.vertices = vertices, .degree = 8}, 0, vertices);
  EXPECT_NEAR(static_cast<double>(links.columns.size()) / vertices, 8, 0.2);
  std::vector<int> in_degrees(vertices);
  for (const Index to : links.columns) ++in_degrees.at(to);
  EXPECT_GT(std::ranges::max(in_degrees), 100 * 8);
  EXPECT_NE(std::ranges::adjacent_find(links.starts), links.starts.end());
  EXPECT_NE(links.columns, make_links({.vertices = vertices, .degree = 8, .seed = 2}, 0, vertices).columns);
}

}  // namespace
}  // namespace perfcast::workloads
