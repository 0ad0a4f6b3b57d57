#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"
#include "tests/workloads/quick_mpi.h"
#include "workloads/pagerank/made_graph.h"
#include "workloads/program/random.h"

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
void expect_leaders(const tests::Json& result, const std::vector<double>& scores, uint64_t id_step,
                    double error) {
  std::vector<double> best = scores;
  std::ranges::sort(best, std::greater());
  ASSERT_EQ(result["top"].size(), std::min<size_t>(10, scores.size()));
  for (size_t place = 0; place < result["top"].size(); ++place) {
    const tests::Json& leader = result["top"][place];
    EXPECT_NEAR(leader["rank"].get<double>(), best[place], error);
    EXPECT_EQ(leader["vertex"].get<uint64_t>() % id_step, 0);
    EXPECT_NEAR(scores.at(leader["vertex"].get<uint64_t>() / id_step), best[place], error);
  }
}

TEST(Pagerank, AMadeGraphGetsTheSerialAnswerOnAnyNumberOfRanks) {
  const tests::Sandbox box;
  const SparseRows links = make_links({.vertices = 5000, .degree = 4, .seed = 7}, 0, 5000);
  for (const std::string launcher :
       {"pagerank", "mpirun -np 2 pagerank --overlap off", "mpirun -np 3 pagerank"}) {
    const auto result = box.json(
        quickly(launcher +
                " --vertices 5e3 --degree 4 --seed 7 --tolerance 0 --max-iterations 7 --chunk 100 --json"));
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
  const auto result = box.json(quickly("gzip -1 edges && mpirun -np 3 pagerank --graph edges.gz --json"));
  EXPECT_EQ(result["vertices"], 2000);
  EXPECT_EQ(result["edges"], links.columns.size());
  EXPECT_LT(result["iterations"], 100);
  expect_leaders(result, reference_scores(links, 100), id_step, 1e-10);
}

TEST(Pagerank, RanksMayOutnumberTheVertices) {
  const tests::Sandbox box;
  const auto result =
      box.json(quickly("echo ' 0, 5 # the only edge' | mpirun -np 4 pagerank --graph - --json"));
  // From a = 0.15 / 2 + 0.85 b / 2 and a + b = 1.
  expect_leaders(result, {20.0 / 57, 37.0 / 57}, 5, 1e-9);
}

TEST(Pagerank, ABadLineIsNamedOnceAndEndsEveryRank) {
  const tests::Sandbox box;
  const tests::Outcome outcome = box.run(
      quickly("(yes '1 2' | head -n 300000; echo '3 x') > edges; mpirun -np 2 pagerank --graph edges"));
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
      {"pagerank --vertices 5 --checkpoint-every 2", "requires --checkpoint"},
      {"printf '# old\\r1 2\\n' | pagerank --graph -", ":1: some lines end with CR and some with LF"},
      {"pagerank --vertices 5 --overlap maybe", "one of on, off"},
      {"echo '1 2' > edges; pagerank --graph edges --out ./edges", "./edges is an input"},
      {"mkfifo pipe; pagerank --vertices 5 --out pipe", "pipe is not a plain file"},
  };
  for (const auto& [line, message] : faults) {
    const tests::Outcome outcome = box.run(quickly(line));
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Pagerank, StoppingShortOfTheToleranceIsSaid) {
  const tests::Outcome outcome = tests::Sandbox().run(quickly("pagerank --vertices 100 --max-iterations 2"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("2 iterations"));
  EXPECT_THAT(outcome.err, HasSubstr("raise --max-iterations"));
}

TEST(Pagerank, HelpShowsAnExample) {
  EXPECT_THAT(tests::Sandbox().output(quickly("pagerank --help")),
              HasSubstr("mpirun -np 4 pagerank --graph"));
}

TEST(Pagerank, EveryScoreIsWrittenInTheOrderOfTheIds) {
  const tests::Sandbox box;
  // With no jumps, 7 and 9 swap what they have, and 8 keeps its own and gets that of 4.
  box.write("edges", "9 7\n7 9\n8 8\n4 8\n");
  const auto result =
      box.json(quickly("mpirun -np 3 pagerank --graph edges --damping 1 --top 1 --out all.csv --json"));
  EXPECT_EQ(box.read("all.csv"), "vertex,rank\n4,0\n7,0.25\n8,0.5\n9,0.25\n");
  EXPECT_EQ(result["top"], tests::Json::parse(R"([{"vertex": 8, "rank": 0.5}])"));
}

// Scores circle round this graph for millions of iterations, so an error in a checkpoint never heals.
class Checkpoint : public testing::Test {
 protected:
  Checkpoint() {
    std::string text = "0 700\n";
    for (int vertex = 0; vertex < 1000; ++vertex) text += fmt::format("{} {}\n", vertex, (vertex + 1) % 1000);
    box_.write("ring", text);
    box_.write("start.sh", R"sh(ring='pagerank --graph ring --damping 1 --tolerance 0 --json'
latest() { [ ! -e saved ] || ls saved | sed -n 's/^step-\(.*\).checkpoint$/\1/p' | sort -n | tail -n 1; }
# Returns once an endless job on $1 ranks has published a checkpoint. Sets `job` and `ranks` to the process ids.
start() {
  local before=$(latest)
  : > ids
  mpirun -np $1 sh -c "echo \$\$ >> ids; exec $ring --max-iterations 1e9 --checkpoint saved --checkpoint-every 1" >&2 &
  job=$!
  until (( $(latest) + 0 > before + 0 )); do kill -0 $job || exit 1; sleep 0.01; done
  ranks=$(cat ids)
}
)sh");
  }

  tests::Outcome run(const std::string& lines) const { return box_.run(quickly(". ./start.sh\n" + lines)); }
  tests::Json json(const std::string& lines) const { return box_.json(quickly(". ./start.sh\n" + lines)); }

  void expect_uninterrupted_answer(const tests::Json& resumed) const {
    const auto whole =
        json(fmt::format("$ring --top 1000 --max-iterations {}", resumed["iterations"].get<int>()));
    EXPECT_GT(whole["change"], 1e-5);
    std::map<int, double> scores;
    for (const auto& leader : whole["top"]) scores[leader["vertex"]] = leader["rank"];
    ASSERT_EQ(resumed["top"].size(), 1000);
    for (const auto& leader : resumed["top"]) ASSERT_NEAR(leader["rank"], scores.at(leader["vertex"]), 1e-13);
  }

  tests::Sandbox box_;
};

TEST_F(Checkpoint, AJobKilledAtRandomMomentsResumesOnOtherRanksToTheSameAnswer) {
  SeededRandom random(1, 0);
  std::string lines;
  for (const int ranks : {2, 3, 1, 4}) {
    lines += fmt::format("start {}; sleep {:.3f}; kill -KILL $ranks; wait $job || true\n", ranks,
                         0.05 * random.uniform());
  }
  const auto resumed =
      json(lines + "mpirun -np 2 $ring --top 1000 --checkpoint saved --max-iterations $(($(latest) + 5))");
  EXPECT_GE(resumed["resumed_from"], 4);
  EXPECT_EQ(resumed["resumed_from"].get<int>() + 5, resumed["iterations"]);
  expect_uninterrupted_answer(resumed);
}

TEST_F(Checkpoint, AJobKilledWhileItWritesResumesFromTheOneBefore) {
  const auto resumed = json(R"sh(start 2
until kill -STOP $ranks; sleep 0.01; ls saved/*.drafts/[0-9]*/part-* >&2; do kill -CONT $ranks || exit 1; sleep 0.003; done
kill -KILL $ranks; wait $job || true
mpirun -np 3 $ring --top 1000 --checkpoint saved --max-iterations $(($(latest) + 5)))sh");
  EXPECT_EQ(resumed["resumed_from"].get<int>() + 5, resumed["iterations"]);
  expect_uninterrupted_answer(resumed);
  EXPECT_EQ(run("ls saved | grep drafts").out, "");
}

TEST_F(Checkpoint, AJobThatWasThoughtDeadCannotPublishOverItsSuccessor) {
  const tests::Outcome outcome = run(R"sh(start 1; kill -STOP $ranks; sleep 0.01
end=$(($(latest) + 50))
$ring --checkpoint saved --checkpoint-every 1 --max-iterations $end >&2
kill -CONT $ranks; wait $job; echo $? $(($(latest) - end)) $(ls saved | wc -l))sh");
  EXPECT_EQ(outcome.out, "1 0 2\n") << outcome;
}

TEST_F(Checkpoint, ADamagedOneGivesWayToTheOneBefore) {
  json("mpirun -np 2 $ring --checkpoint kept --max-iterations 35");
  EXPECT_EQ(run("ls kept").out, "step-20.checkpoint\nstep-30.checkpoint\n");
  for (const std::string damage : {"printf xyz | dd of=part-1 bs=1 seek=100 conv=notrunc status=none",
                                   "truncate -s -1 part-0", "rm part-1", "truncate -s -40 manifest"}) {
    const tests::Outcome outcome = run("rm -rf saved; cp -r kept saved; (cd saved/step-30.checkpoint; " +
                                       damage + ")\n$ring --top 1000 --checkpoint saved --max-iterations 35");
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr("resuming from step 20"));
    expect_uninterrupted_answer(tests::Json::parse(outcome.out));
  }
  EXPECT_EQ(json("$ring --checkpoint saved --max-iterations 35")["resumed_from"], 30);
}

TEST_F(Checkpoint, OneThatDoesNotFitIsRefusedAndLeftAlone) {
  json("$ring --checkpoint kept --max-iterations 20");
  const std::map<std::string, std::string> faults{
      {"sed 's/^0 700/0 701/' ring | mpirun -np 2 pagerank --graph - --damping 1", "of another input"},
      {"pagerank --graph ring", "of another input"},
      {"$ring --max-iterations 19", "at iteration 20, beyond --max-iterations 19"},
      {"rm saved/*/part-0; $ring", "every checkpoint in saved is damaged"},
      {"printf '\\2' | dd of=saved/step-20.checkpoint/manifest bs=1 seek=8 conv=notrunc; $ring",
       "checkpoint format 2"},
  };
  for (const auto& [line, message] : faults) {
    const tests::Outcome outcome = run("rm -rf saved; cp -r kept saved; " + line + " --checkpoint saved");
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(run("ls saved").out, "step-10.checkpoint\nstep-20.checkpoint\n");
  }
}

TEST_F(Checkpoint, AJobThatHadConvergedDoesNoMore) {
  const std::string job =
      "pagerank --graph ring --checkpoint saved --checkpoint-every 1 --tolerance 1e-5 --json";
  const auto first = json(job);
  const auto second = json("sort -r -o ring ring; mpirun -np 2 " + job);
  EXPECT_EQ(second["resumed_from"], first["iterations"]);
  EXPECT_EQ(second["iterations"], first["iterations"]);
  EXPECT_EQ(second["top"], first["top"]);
}

TEST(Distributed, TheOperationsGiveTheSerialAnswersOnAnyNumberOfRanks) {
  const tests::Sandbox box;
  for (const int ranks : {1, 3}) {
    const tests::Outcome outcome =
        box.run(quickly(fmt::format("mpirun -np {} $BUILD/tests/distributed_operations", ranks)));
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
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
