#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numbers>
#include <numeric>
#include <sstream>

#include "tests/support/json.h"
#include "tests/support/sandbox.h"
#include "tests/workloads/quick_mpi.h"
#include "workloads/bsp_density/density.h"
#include "workloads/bsp_density/forest.h"
#include "workloads/bsp_density/mixture.h"
#include "workloads/bsp_density/ties.h"

namespace perfcast::workloads::bsp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A counter on two threads, with all that it refers to.
struct Counting {
  explicit Counting(const CountingHardware& hardware = {}) : counter(hardware, team, ranks) {}

  // The points must lie in the unit cube.
  void load(const PointSet& points) {
    planes.emplace(
        points.size(), points.axes, [&](size_t row, size_t axis) { return points[row][axis]; }, team);
    counter.load(planes->tiles());
  }

  Team team{2};
  Ranks ranks;
  RegionCounter counter;
  std::optional<BitPlanes> planes;
};

Density fitted(const PointSet& points, const Fitting& fitting = {}) {
  Counting counting;
  return fit_density(points, fitting, counting.counter);
}

PointSet made(uint64_t count, size_t axes, uint64_t first = 0) {
  Team team(1);
  return GaussianMixture(axes, 3, 5).draw({first, first + count}, team);
}

PointSet skewed_in_cube(size_t count, size_t axes) {
  PointSet points{axes, std::vector<double>(count * axes)};
  SeededRandom random(3, 0);
  for (double& value : points.values) value = random.uniform() * random.uniform();
  return points;
}

std::string csv_of(const PointSet& points) {
  std::string text;
  for (size_t i = 0; i < points.values.size(); ++i)
    text += fmt::format("{:.2f}{}", points.values[i], (i + 1) % points.axes == 0 ? '\n' : ',');
  return text;
}

TEST(BspScore, MatchesWorkedExamples) {
  EXPECT_NEAR((Regions{100, {{.points = 100}}}.score()), -1, 1e-10);
  const Regions halves{100, {{.upper = 2}, {.depth = 1, .points = 80}, {.depth = 1, .points = 20}}};
  EXPECT_NEAR(halves.score(), 14.742662067641, 1e-10);
  const Regions three{100,
                      {{.upper = 4},
                       {.upper = 3, .depth = 1},
                       {.depth = 2, .points = 70},
                       {.depth = 2, .points = 10},
                       {.depth = 1, .points = 20}}};
  EXPECT_NEAR(three.score(), 36.968053678689, 1e-10);
  EXPECT_NEAR(std::exp(three.log_density(std::array{0.3})), 10.5 / (101.5 * 0.25), 1e-12);
}

TEST(BspCounting, EveryRegionHoldsThePointsThatAPlainWalkFinds) {
  const PointSet points = skewed_in_cube(3 * tile_points + 77, 5);
  Counting counting({.devices = 2, .device_bytes = 400'000});
  counting.load(points);
  EXPECT_EQ(counting.counter.effort().device_tiles, 2);
  EXPECT_EQ(counting.counter.effort().host_tiles, 2);
  const Regions regions =
      sample_regions(counting.counter, points.size(), std::vector(5, Values::distinct), {});
  ASSERT_GT(regions.size(), 100);

  std::vector<uint32_t> found(regions.nodes.size());
  for (size_t row = 0; row < points.size(); ++row) {
    std::vector<double> place(points[row].begin(), points[row].end());
    size_t node = 0;
    while (!regions.nodes[node].is_region()) {
      double& value = place[regions.nodes[node].axis];
      node = value < 0.5 ? node + 1 : regions.nodes[node].upper;
      value = 2 * value - (value >= 0.5);
    }
    ++found[node];
  }
  for (size_t node = 0; node < found.size(); ++node) EXPECT_EQ(regions.nodes[node].points, found[node]);
}

TEST(BspCounting, ABoxThatTwoOrdersOfCutsReachIsCountedOnce) {
  Counting counting;
  counting.load(skewed_in_cube(500, 2));
  Boxes boxes(counting.counter, 500, std::vector(2, Values::distinct));
  const auto across = boxes.halves(whole_cube, 0);
  const auto along = boxes.halves(whole_cube, 1);
  boxes.count_new();
  const std::array corners{boxes.halves(across[0], 1), boxes.halves(across[1], 1)};
  boxes.count_new();
  const uint64_t queries = counting.counter.effort().queries;
  EXPECT_THAT(boxes.halves(along[1], 0), ElementsAre(corners[0][1], corners[1][1]));
  boxes.count_new();
  EXPECT_EQ(counting.counter.effort().queries, queries);
}

TEST(BspCounting, DevicesShareTilesEvenlyWithinTheirRoom) {
  EXPECT_THAT(share_out(10, std::array<size_t, 3>{9, 9, 9}, 0), ElementsAre(3, 3, 4));
  EXPECT_THAT(share_out(10, std::array<size_t, 3>{9, 0, 2}, 0), ElementsAre(8, 0, 2));
  EXPECT_THAT(share_out(10, std::array<size_t, 2>{3, 2}, 0), ElementsAre(3, 2));
  EXPECT_THAT(share_out(10, std::array<size_t, 2>{9, 9}, 0.35), ElementsAre(3, 3));
  EXPECT_THAT(share_out(10, std::array<size_t, 1>{9}, 1), ElementsAre(0));
}

TEST(BspSampling, CutsAreDrawnByTheirWeights) {
  // After a cut on axis 0, the lower half divides 3:3 and 4:2, and the upper half 2:0 and 1:1.
  Counting counting;
  counting.load({2, {.1, .1, .1, .2, .2, .3, .3, .4, .3, .6, .4, .7, .6, .2, .7, .8}});
  Boxes boxes(counting.counter, 8, std::vector(2, Values::distinct));
  Forest forest(boxes, counting.team);
  std::vector<Forest::Move> moves(1);
  forest.draw(moves, 1);
  moves[0].axis = 0;
  const auto halves = moves[0].halves = boxes.halves(whole_cube, 0);
  boxes.count_new();
  forest.cut(moves);

  moves.resize(40'000, {moves[0].root});
  forest.draw(moves, 2);
  std::array<double, 4> drawn{};
  for (const Forest::Move& move : moves) ++drawn[2 * (move.box == halves[1]) + move.axis];
  const auto weight = [](double lower, double upper) {
    return std::exp2(lower + upper) * std::tgamma(lower + .5) * std::tgamma(upper + .5) /
           std::tgamma(lower + upper + .5);
  };
  const std::array weights{weight(3, 3), weight(4, 2), weight(2, 0), weight(1, 1)};
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  EXPECT_NEAR(forest[moves[0].root].weight.log(), std::log(sum), 1e-12);
  for (size_t cut = 0; cut < 4; ++cut) EXPECT_NEAR(drawn[cut] / 40'000, weights[cut] / sum, 0.01);
}

TEST(BspSampling, AnAxisOnWhichABoxsPointsAgreeIsNotCut) {
  PointSet points{1};
  points.values.assign(80, 0.1);
  points.values.resize(100, 0.9);
  Counting counting;
  counting.load(points);
  const Regions regions = sample_regions(counting.counter, 100, std::array{Values::some_tied}, {});
  EXPECT_EQ(regions.size(), 2);
  EXPECT_NEAR(regions.score(), 14.742662067641, 1e-10);
}

// By the midpoint rule in t, where x = tan(t) covers the whole line. The points form a Fibonacci lattice.
double integral_of(const Density& density) {
  constexpr uint64_t steps = 317'811;
  constexpr uint64_t stride = 196'418;
  double sum = 0;
  for (uint64_t step = 0; step < steps; ++step) {
    std::array<double, 2> point{};
    double stretch = 1;
    for (const size_t axis : {0, 1}) {
      const auto place = static_cast<double>(axis == 0 ? step : step * stride % steps);
      const double slope = std::tan(std::numbers::pi * ((place + 0.5) / steps - 0.5));
      point[axis] = 4 * slope;
      stretch *= 4 * std::numbers::pi * (1 + slope * slope);
    }
    sum += std::exp(density.log_at(point)) * stretch;
  }
  return sum / steps;
}

TEST(BspDensity, IntegratesToOneOverThePlane) {
  PointSet constant = made(40, 2);
  for (size_t row = 0; row < constant.size(); ++row) constant[row][1] = 2;
  // With six points, a third of the mass lies outside their range.
  for (const PointSet& points : {made(3000, 2), made(6, 2), constant}) {
    for (const bool copula : {false, true})
      EXPECT_NEAR(integral_of(fitted(points, {.copula = copula})), 1, 0.005)
          << points.size() << ' ' << copula;
  }
}

TEST(BspDensity, ComesCloserToAKnownMixtureWithMorePoints) {
  const PointSet test = made(4000, 2, max_points);
  const GaussianMixture truth(2, 3, 5);
  for (const bool copula : {false, true}) {
    double before = 1;
    for (const uint64_t count : {300, 3000, 30'000}) {
      const Density density = fitted(made(count, 2), {.copula = copula});
      double divergence = 0;
      for (size_t row = 0; row < test.size(); ++row)
        divergence += (truth.log_density(test[row]) - density.log_at(test[row])) / 4000;
      EXPECT_GT(divergence, 0);
      EXPECT_LT(divergence, 0.75 * before);
      before = divergence;
    }
  }
}

TEST(BspDensity, IsFiniteForExtremeValues) {
  constexpr double most = std::numeric_limits<double>::max();
  const std::vector<std::vector<double>> samples{
      {7}, {0, 0, 0}, {most, most}, {-most, -most, most, 0}, {0, 5e-324, 5e-324}, {1, 1 + 2e-16, 1, 1e300}};
  Team team(1);
  for (const std::vector<double>& values : samples) {
    for (const bool tied : {false, true}) {
      PointSet points{1, values};
      if (!tied) spread_ties(points, 1, team);
      const Density density = fitted(points, {.copula = true, .tied = tied});
      for (const double at : {-most, -1.0, 0.0, 5e-324, 7.0, 1e300, most})
        EXPECT_TRUE(std::isfinite(density.log_at(std::array{at}))) << values[0] << " at " << at;
    }
  }
}

TEST(BspProgram, EveryModeGivesOnePartition) {
  const tests::Sandbox box;
  box.write("points.csv", csv_of(made(13'000, 2)));
  for (const std::string input :
       {"--points 13000 --dimensions 3", "--train points.csv --test points.csv --copula"}) {
    const auto result = [&](const std::string& launcher, const std::string& flags) {
      return box.json(
          quickly(fmt::format("{} bsp-density {} --max-regions 60 --json {}", launcher, input, flags)));
    };
    const tests::Json plain = result("", "--threads 1");
    for (const auto& [launcher, flags, mode] :
         {std::array{"", "--threads 3", "threads"}, std::array{"", "--devices 3", "distributed"},
          std::array{"", "--devices 2 --device-memory 0.33", "collaborative"},
          std::array{"mpirun -np 3", "--devices 2 --host-share 0.3", "collaborative"}}) {
      const tests::Json other = result(launcher, flags);
      EXPECT_EQ(other["mode"], mode) << flags;
      EXPECT_EQ(other["partition"], plain["partition"]) << flags;
      EXPECT_EQ(other["test_log_likelihood"], plain["test_log_likelihood"]) << flags;
    }
    EXPECT_NE(result("", "--seed 2")["partition"], plain["partition"]);
  }
}

TEST(BspProgram, RoundedValuesGetTheirProbabilityOverTheirStep) {
  const tests::Sandbox box;
  std::string rows = "step,fixed\n";
  for (int row = 0; row < 4000; ++row) rows += row % 4 == 0 ? "10,3\n" : "20,3\n";
  box.write("train.csv", rows);
  box.write("test.csv", "fixed,step\n3,10\n3,20\n3,1e300\n");
  const tests::Json result =
      box.json(quickly("bsp-density --train train.csv --test test.csv --out densities.csv --json"));
  EXPECT_EQ(result["ties_spread"], 4000);

  std::istringstream written(box.output("tail -n +2 densities.csv | tr , ' '"));
  std::array<double, 3> density{};
  std::array<double, 3> log{};
  for (size_t row = 0; row < 3; ++row) ASSERT_TRUE(written >> density[row] >> log[row]);
  EXPECT_NEAR(density[0], 0.25 / 10, 0.003);
  EXPECT_NEAR(density[1], 0.75 / 10, 0.006);
  EXPECT_LT(log[2], -1000);
  EXPECT_NEAR(result["test_log_likelihood"].get<double>(), (log[0] + log[1] + log[2]) / 3, 1e-9);
}

TEST(BspProgram, ReadsPointsAsPeopleSaveThem) {
  const tests::Sandbox box;
  box.write("bare.csv", csv_of(made(200, 2)));
  const auto result = [&](const std::string& filter, const std::string& flags) {
    const tests::Json found = box.json(quickly(
        fmt::format("cat bare.csv | {} | bsp-density --train - --test bare.csv --json {}", filter, flags)));
    return std::pair(found["points"], found["test_log_likelihood"]);
  };
  const auto bare = result("cat", "");
  EXPECT_EQ(bare.first, 200);
  EXPECT_EQ(result("sed '1i x,y' | gzip", ""), bare);
  EXPECT_EQ(result("sed '1i # x,y'", ""), bare);
  EXPECT_EQ(result("tr ., ',;' | sed 's/$/\\r/'", ""), bare);
  EXPECT_EQ(result("sed -e 's/^/cell,/' -e '1i kind,x,y'", "--columns x,3"), bare);
}

TEST(BspProgram, ReadsMoreRowsThanATableHolds) {
  const tests::Sandbox box;
  const tests::Json result = box.json(quickly("seq 1000003 | bsp-density --train - --json"));
  EXPECT_EQ(result["points"], 1'000'003);
  EXPECT_EQ(result["regions"], 1);
}

TEST(BspProgram, BadInputGetsOneMessage) {
  const tests::Sandbox box;
  box.write("good.csv", "x,y\n1,2\n3,4\n");
  for (const auto& [text, flags, message] :
       {std::array{"x,y\n1,2\n3,NaN\n", "--train bad.csv", "bad.csv:3: 'NaN' in column 'y'"},
        std::array{"1,2\n3,4\n5\n6,7\n8,9\n", "--train bad.csv", "bad.csv:3: the row ends in column 1"},
        std::array{",x,y\n0,1,2\n1,3,4\n", "--train bad.csv", "bad.csv:1: column 1 is empty"},
        std::array{"x,y\n", "--train bad.csv", "bad.csv has no points"},
        std::array{"x,z\n1,2\n", "--train good.csv --test bad.csv", "bad.csv has no column 'y'"},
        std::array{"1,2,3\n", "--train good.csv --test bad.csv", "the number of columns is 3"},
        std::array{"1,2\n", "--train good.csv --test bad.csv --out bad.csv", "is an input"}}) {
    box.write("bad.csv", text);
    const tests::Outcome outcome = box.run(quickly(std::string("bsp-density ") + flags));
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(BspProgram, CudaWithoutAGpuIsAnError) {
  const tests::Sandbox box;
  const tests::Outcome outcome =
      box.run(quickly("CUDA_VISIBLE_DEVICES= mpirun -np 2 bsp-density --points 100 --device cuda"));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("--device cpu"));
  EXPECT_EQ(outcome.out, "");
}

TEST(BspProgram, ItsGpuCheckPassesOnPretendDevices) {
  const tests::Sandbox box;
  EXPECT_THAT(box.output("$BUILD/gpu-checks/bsp_check compare --pretend"), HasSubstr("on 4 devices"));
  EXPECT_THAT(box.output("$BUILD/gpu-checks/bsp_check time --pretend"), HasSubstr("9.97"));
}

}  // namespace
}  // namespace perfcast::workloads::bsp
