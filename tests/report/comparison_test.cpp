// `perfcast diff` and `perfcast show --trace`.
#include "collector/profile/comparison.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "collector/profile/trace_events.h"
#include "tests/support/json.h"
#include "tests/support/sandbox.h"

namespace perfcast::tests {
namespace {

using collector::Feature;
using collector::Layer;
using collector::ProfiledRun;
using collector::TimeChange;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using trace::Kind;

Feature in_two_ranks(const std::string& name, Kind kind, double each, const std::string& file = "",
                     unsigned line = 0) {
  return {name, kind, file, line, each, each, 2 * each};
}

// Half a second goes to the launch, and one to code that is not instrumented.
ProfiledRun solver_run(double loop_seconds, double mpi_seconds, unsigned line, double iterations) {
  const double wall = loop_seconds + mpi_seconds + 1;
  const std::string file = "/build" + std::to_string(line) + "/heat.c";
  return {{.id = "a", .seconds = wall + 0.5, .command = {"heat"}},
          {2,
           {in_two_ranks("wall_seconds", Kind::system, wall),
            in_two_ranks("heat.c:solve:for(i<n).self_seconds", Kind::system, loop_seconds, file, line),
            in_two_ranks("heat.c:solve:for(i<n)", Kind::loop, iterations, file, line),
            in_two_ranks("heat.c:main:n", Kind::value, iterations / 10, file, 3),
            in_two_ranks("MPI_Allreduce.seconds", Kind::mpi, mpi_seconds),
            in_two_ranks("MPI_Allreduce.calls", Kind::mpi, 10),
            in_two_ranks("relax.seconds", Kind::gpu, loop_seconds / 2),
            in_two_ranks("relax.launches", Kind::gpu, iterations / 100)}}};
}

TEST(Diff, PutsTheLargestEffectFirstAndFollowsALoopThatMoved) {
  const auto found = compare(solver_run(4, 2, 40, 1000), solver_run(10, 1.9, 47, 3000), {.margin = 0.1});
  EXPECT_EQ(found.verdict, TimeChange::slower);
  ASSERT_GE(found.effects.size(), 3);
  const auto& [before, after, clear] = found.effects[0];
  EXPECT_EQ(after.name, "solve:for(i<n)");
  EXPECT_EQ(after.line, 47);
  EXPECT_EQ(after.seconds - before.seconds, 6);
  EXPECT_EQ(before.count, 2000);
  EXPECT_TRUE(clear);
  EXPECT_EQ(found.effects[1].after.layer, Layer::gpu);
  EXPECT_EQ(found.effects[1].after.count, 60);
  EXPECT_EQ(found.effects[2].after.name, "MPI_Allreduce");
  EXPECT_FALSE(found.effects[2].clear);
  ASSERT_EQ(found.values.size(), 1);
  EXPECT_EQ(found.values[0].after, 300);
}

TEST(Diff, AccountsForAllOfTheChangeWhenOneRunLacksPlaces) {
  ProfiledRun plain = solver_run(7, 3, 40, 1000);
  std::erase_if(plain.profile.features, [](const Feature& feature) { return !feature.file.empty(); });
  const auto found = compare(solver_run(4, 2, 40, 1000), plain, {.margin = 0.1});
  double change = 0;
  for (const auto& [before, after, clear] : found.effects)
    change += after.layer == Layer::gpu ? 0 : after.seconds - before.seconds;
  EXPECT_NEAR(change, 4, 1e-9);
  EXPECT_EQ(found.effects[0].after.name, "computation");
  EXPECT_THAT(found.notes, ElementsAre(HasSubstr("has no time by loop and function")));
  EXPECT_TRUE(found.counts.empty());
}

// The share of experiments in which the last of `count` runs with 3% of noise is called different from the
// one before.
double share_called_different(size_t count, double last_factor) {
  constexpr int experiments = 1000;
  std::mt19937_64 random(1);
  std::lognormal_distribution<double> seconds(0, 0.03);
  int called = 0;
  for (int experiment = 0; experiment < experiments; ++experiment) {
    std::vector<base::Run> runs;
    runs.reserve(count);
    // An earlier build, twice as slow, must not count as noise.
    for (size_t index = 0; index < count; ++index)
      runs.push_back(
          {.id = std::to_string(index), .seconds = seconds(random) * (count > 8 && index < 3 ? 2 : 1)});
    *runs.back().seconds *= last_factor;
    const base::Run& before = runs[count - 2];
    called +=
        compare({before}, {runs.back()}, collector::estimate_noise(before, runs.back(), runs)).verdict !=
        TimeChange::noise;
  }
  return static_cast<double>(called) / experiments;
}

TEST(Diff, SeldomTakesNoiseForAChangeAndSeldomMissesOne) {
  for (const size_t count : {2, 5, 12, 40}) EXPECT_LT(share_called_different(count, 1), 0.07) << count;
  EXPECT_GT(share_called_different(40, 1.2), 0.9);
}

TEST(Diff, ComparesImportedRunsByTheirParameters) {
  const Sandbox box;
  box.write("runs.csv", "size,layout,time\n10,rows,4\n20,rows,4.1\n20,tiles,2\n30,tiles,\n");
  box.output("perfcast import grid runs.csv");
  const Json runs = box.json("perfcast runs --json")["runs"];
  const auto diff = [&](int first, int second) {
    return "perfcast diff " + runs[first]["id"].get<std::string>() + " " +
           runs[second]["id"].get<std::string>();
  };
  EXPECT_THAT(box.output(diff(0, 1)),
              AllOf(HasSubstr("too little to tell from noise"), HasSubstr("--param size  10 -> 20")));
  const Json faster = box.json(diff(0, 2) + " --json");
  EXPECT_EQ(faster["verdict"], "faster");
  EXPECT_EQ(faster["change"], -2);
  EXPECT_EQ(faster["settings"][1],
            (Json{{"kind", "parameter"}, {"name", "size"}, {"before", 10}, {"after", 20}}));
  const Json latest = box.json("perfcast diff --json");
  EXPECT_EQ(latest["verdict"], "unknown");
  EXPECT_EQ(latest["after"]["id"], runs[3]["id"]);
  EXPECT_EQ(box.run("perfcast diff nosuchrun other").status, 2);
  EXPECT_THAT(box.run("perfcast show --trace t.json").err, HasSubstr("was imported, so it has no timeline"));
}

// Slices as "NAME START END" in milliseconds, and counters by name.
struct Events {
  std::vector<std::string> slices;
  std::map<std::string, std::vector<double>> counters;
};

Events events_of(const Json& document, int pid) {
  Events events;
  std::vector<int64_t> open_until;
  for (const Json& event : document.at("traceEvents")) {
    if (event["pid"] != pid) continue;
    if (event["ph"] == "C")
      events.counters[event["name"]].push_back(std::round(event["args"].front().get<double>()));
    if (event["ph"] != "X") continue;
    const int64_t start = event["ts"];
    const int64_t end = start + event["dur"].get<int64_t>();
    while (!open_until.empty() && open_until.back() <= start) open_until.pop_back();
    EXPECT_TRUE(open_until.empty() || end <= open_until.back()) << event << " does not nest";
    open_until.push_back(end);
    events.slices.push_back(event["name"].get<std::string>() + " " + std::to_string(start / 1000) + " " +
                            std::to_string(end / 1000));
  }
  return events;
}

TEST(Timeline, HasARanksPhasesIterationsAndShares) {
  trace::Trace process{.started = 101, .program = "heat", .ranks = 1, .snapshots = {1, 4, 8, 12}};
  process.series = {
      {.name = "MPI_Init.calls", .kind = Kind::mpi, .changes = {{1, 1}}},
      {.name = "MPI_Init.seconds", .kind = Kind::mpi, .changes = {{1, 0.75}}},
      {"heat.c:main:for(step)",
       Kind::loop,
       trace::Role::none,
       "/src/heat.c",
       9,
       {{4, 3}, {8, 7}, {12, 8}},
       {{2, 1}, {3, 2}, {5, 4}, {9, 8}}},
      {.name = "MPI_Wait.calls", .kind = Kind::mpi, .changes = {{8, 1}}},
      // Five seconds are counted in a step of four, so one of them began in the step before.
      {.name = "MPI_Wait.seconds", .kind = Kind::mpi, .changes = {{8, 5}}},
      {.name = "gpu_seconds", .kind = Kind::system, .changes = {{8, 2}, {12, 3}}},
      {.name = "peak_memory_bytes", .kind = Kind::system, .changes = {{1, 1 << 20}, {4, 5 << 20}}}};
  const Json document = Json::parse(
      collector::trace_events({.app = "heat", .seconds = 14}, {100, {process}}, "heat.c:main:for(step)"));
  EXPECT_THAT(events_of(document, 1).slices, ElementsAre("heat (ok) 0 14000"));
  Events rank = events_of(document, 2);
  EXPECT_THAT(rank.slices,
              ElementsAre("before MPI 1000 1250", "MPI_Init 1250 2000", "set-up 2000 3000",
                          "main loop heat.c:9 3000 11000", "iteration 1 3000 4000", "iteration 2 4000 5000",
                          "iteration 3 5000 6000", "iterations 4 to 6 6000 9000", "iteration 7 9000 10000",
                          "iteration 8 10000 11000", "after the main loop 11000 13000"));
  EXPECT_THAT(rank.counters["MPI"], ElementsAre(0, 33, 100, 0, 0));
  EXPECT_THAT(rank.counters["GPU"], ElementsAre(0, 0, 50, 25, 0));
  EXPECT_THAT(rank.counters["peak memory"], ElementsAre(1, 5));
}

#ifdef WITH_COMPILERS
TEST(Timeline, AndDiffFollowARealMpiJob) {
  const Sandbox box;
  box.copy("forecast/probe_programs/sleeper.c");
  box.output(
      "perfcast-mpicc -O2 -DWITH_MPI sleeper.c -o sleeper && perfcast run -- mpirun -np 1 ./sleeper 20 5 &&\n"
      "perfcast run -- mpirun -np 2 ./sleeper 70 15");
  EXPECT_THAT(box.run("perfcast show --trace run.json").err, HasSubstr("with every rank"));
  const Json document = Json::parse(box.read("run.json"));
  for (const int pid : {2, 3}) {
    const std::string slices = testing::PrintToString(events_of(document, pid).slices);
    EXPECT_THAT(slices, AllOf(HasSubstr("MPI_Init "), HasSubstr("main loop sleeper.c:26 "),
                              HasSubstr("iteration 1 "), HasSubstr(" 70 ")));
  }
  const Json said = box.json("perfcast diff --json");
  double change = 0;
  for (const Json& effect : said["effects"]) change += effect["change"].get<double>();
  EXPECT_NEAR(change, said["change"], 0.1);
  EXPECT_THAT(said["settings"],
              testing::Contains(Json{{"kind", "ranks"}, {"name", "ranks"}, {"before", 1}, {"after", 2}}));
  EXPECT_THAT(box.output("perfcast diff --all"), testing::ContainsRegex("sleeper.c:26 +20 +140 +x7"));
}
#endif

}  // namespace
}  // namespace perfcast::tests
