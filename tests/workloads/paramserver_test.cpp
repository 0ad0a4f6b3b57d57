#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "tests/support/sandbox.h"
#include "workloads/paramserver/adaptation.h"
#include "workloads/paramserver/learners/batches.h"
#include "workloads/paramserver/learners/ratings.h"
#include "workloads/paramserver/planning/cost_model.h"

namespace perfcast::workloads::paramserver {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// By "KIND ID".
using Model = std::map<std::string, std::vector<double>>;

Model read_model(const tests::Sandbox& box, const std::string& name) {
  Model model;
  std::istringstream file(box.read(name));
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string kind;
    std::string id;
    words >> kind >> id;
    for (double number = 0; kind != "#" && words >> number;)
      model[fmt::format("{} {}", kind, id)].push_back(number);
  }
  return model;
}

void expect_same(const Model& found, const Model& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  ASSERT_FALSE(wanted.empty());
  for (const auto& [key, numbers] : wanted) {
    EXPECT_THAT(found.at(key), testing::Pointwise(testing::DoubleNear(1e-9), numbers)) << key;
  }
}

TEST(ParameterServer, TheStalenessBoundHoldsUnderEveryPolicy) {
  const tests::Sandbox box;
  for (const int ranks : {2, 4}) {
    const auto result = box.json(fmt::format("mpirun -np {0} $BUILD/tests/staleness_property {0}", ranks));
    EXPECT_EQ(result["trials"], 39);
    EXPECT_GT(result["reached_bound"], 0);
  }
}

TEST(Outbox, EachPrioritySendsItsOwnRowsFirstAndKeepsTheRest) {
  const std::vector<double> deltas{1, -8, 2, 4};
  const std::vector<double> values{100, 1000, 0, 2};
  const auto first_half = [&](Priority priority, uint64_t seed) {
    Outbox box(4, 1);
    for (const Index entry : {2, 0, 2, 3, 1}) {
      box.delta(entry)[0] = deltas[entry];
      box.queue(entry);
    }
    SeededRandom random(seed, 0);
    auto taken = box.take({0.5, priority}, [&](Index entry) { return std::span(&values[entry], 1); }, random);
    EXPECT_EQ(box.waiting(), 2);
    return taken;
  };
  EXPECT_THAT(first_half(Priority::round_robin, 1), ElementsAre(2, 0));
  EXPECT_THAT(first_half(Priority::absolute, 1), UnorderedElementsAre(1, 3));
  EXPECT_THAT(first_half(Priority::relative, 1), UnorderedElementsAre(2, 3));
  std::vector<int> times(4);
  for (uint64_t seed = 0; seed < 200; ++seed) {
    for (const Index entry : first_half(Priority::random, seed)) ++times[entry];
  }
  EXPECT_THAT(times, testing::Each(testing::AllOf(testing::Gt(70), testing::Lt(130))));
}

// Textbook mini-batch descent with three factors and no penalty, on ratings of mean 0 and deviation 1.
Model serial_factorisation(const std::vector<Rating>& ratings, uint64_t batches, uint64_t steps,
                           double rate) {
  Model model;
  std::map<std::string, double> counts;
  for (const Rating& rating : ratings) {
    for (const int side : {0, 1}) {
      const uint64_t id = side ? rating.item : rating.user;
      const std::string key = fmt::format("{} {}", side ? "item" : "user", id);
      SeededRandom random(mix(1, side), id);
      model[key] = {0};
      for (int factor = 0; factor < 3; ++factor) model[key].push_back(0.25 * (2 * random.uniform() - 1));
      ++counts[key];
    }
  }
  for (uint64_t step = 0; step < steps; ++step) {
    const Model old = model;
    const auto size = [&](const std::string& key) {
      return rate / (1 + step / 1000.0) / (10 + 2 * counts[key] / batches);
    };
    for (const Rating& rating : ratings) {
      if (batch_of(rating.place, batches, 1) != step % batches) continue;
      const std::string user = fmt::format("user {}", rating.user);
      const std::string item = fmt::format("item {}", rating.item);
      double error = rating.value - old.at(user)[0] - old.at(item)[0];
      for (int i = 1; i <= 3; ++i) error -= old.at(user)[i] * old.at(item)[i];
      for (int i = 0; i <= 3; ++i) {
        model[user][i] += size(user) * error * (i == 0 ? 1 : old.at(item)[i]);
        model[item][i] += size(item) * error * (i == 0 ? 1 : old.at(user)[i]);
      }
    }
  }
  model["mean 0"] = {0};
  return model;
}

TEST(Paramserver, BulkSynchronousFactorisationIsSerialMiniBatchDescent) {
  const tests::Sandbox box;
  std::vector<Rating> ratings;
  std::string text = "userId,movieId,rating,timestamp\r\n";
  SeededRandom random(5, 0);
  for (uint64_t place = 0; place < 200; ++place) {
    const Rating& rating =
        ratings.emplace_back(Rating{place, random.below(20), random.below(12) << 40, place % 2 ? 1.0 : -1.0});
    text += fmt::format("{},{},{},964982703\r\n", rating.user, rating.item, rating.value);
  }
  box.write("ratings.csv", text);
  const auto result = box.json(
      "mpirun -np 3 paramserver --model factorisation --train ratings.csv --factors 3 --penalty 0 "
      "--staleness 0 "
      "--batch 40 --rate 0.5 --max-iterations 6 --tolerance 0 --delay 1ms --out model --json");
  EXPECT_EQ(result["max_staleness_seen"], 0);
  expect_same(read_model(box, "model"), serial_factorisation(ratings, 5, 30, 0.5));
}

TEST(Paramserver, BulkSynchronousRegressionIsTheSameOnOneRankAndOnFour) {
  const tests::Sandbox box;
  const std::string command =
      "paramserver --rows 600 --columns 900 --nonzeros 6 --staleness 0 --max-iterations 4 --json";
  const auto serial = box.json(command + " --out one");
  const auto parallel = box.json("mpirun -np 4 " + command + " --out four --bandwidth 2");
  expect_same(read_model(box, "four"), read_model(box, "one"));
  EXPECT_EQ(parallel["test_accuracy"], serial["test_accuracy"]);
  EXPECT_NEAR(parallel["loss"], serial["loss"], 1e-12);
}

// A date in seconds, a share, an income and a rare flag, sorted by label. Gives the true model's accuracy.
double write_unscaled(const tests::Sandbox& box, const std::string& name, uint64_t seed) {
  constexpr int rows = 4000;
  SeededRandom random(seed, 0);
  std::array<std::string, 2> by_label;
  int right = 0;
  for (int row = 0; row < rows; ++row) {
    const double date = 1.7e9 + 1e5 * random.uniform();
    const double share = random.uniform();
    const double income = 1e4 * std::exp(3 * random.uniform());
    const bool flag = random.uniform() < 0.04;
    const double score = 8e-5 * (date - 1.7e9) - 9 * share + 3e-5 * income + 6 * flag - 2;
    const bool label = random.uniform() * (1 + std::exp(-score)) < 1;
    right += (score > 0) == label;
    by_label[label] +=
        fmt::format("{:d} 1:{} 2:{} 3:{} 4:7 9000000000000000000:{:d}\n", label, date, share, income, flag);
  }
  box.write(name, by_label[0] + by_label[1]);
  return static_cast<double>(right) / rows;
}

TEST(Paramserver, TheDefaultsLearnUnscaledSortedRowsWithStaleReads) {
  const tests::Sandbox box;
  write_unscaled(box, "train", 1);
  const double best = write_unscaled(box, "test", 2);
  const auto result =
      box.json("mpirun -np 3 paramserver --train train --test test --staleness 3 --out model --json");
  EXPECT_NEAR(result["test_accuracy"], best, 0.01);
  EXPECT_LE(result["max_staleness_seen"], 3);
  const Model model = read_model(box, "model");
  EXPECT_NEAR(model.at("weight 1")[0], 8e-5, 1.5e-5);
  EXPECT_NEAR(model.at("weight 3")[0], 3e-5, 0.6e-5);
}

TEST(Paramserver, FactorisationFindsPlantedFactorsWithEarlySendsAndUnboundedStaleness) {
  const tests::Sandbox box;
  const auto result = box.json(
      "mpirun -np 2 paramserver --model factorisation --rows 400 --columns 200 --nonzeros 50 --factors 6 "
      "--steps 2 "
      "--staleness unbounded --updates continuous --broadcast time-shared --bandwidth 50 --max-iterations 40 "
      "--checkpoint saved --checkpoint-every 4 --json");
  EXPECT_LT(result["test_rmse"], 0.5);  // the noise is 0.3, and the mean alone gives 1.04
}

TEST(Paramserver, AStragglerMakesTheOthersUseTheBoundAndWait) {
  const tests::Sandbox box;
  const auto result = box.json(
      "mpirun -np 2 paramserver --rows 400 --batch 20 --max-iterations 2 --staleness 3 --delay 10ms "
      "--slow-rank 1 --json");
  EXPECT_EQ(result["max_staleness_seen"], 3);
  EXPECT_GE(result["layers"]["computation"], 40 * 0.01 / 2);
  EXPECT_GT(result["layers"]["waiting"], 0.05);
  double sum = 0;
  for (const auto& seconds : result["layers"]) sum += seconds.get<double>();
  EXPECT_NEAR(sum, result["seconds"], 1e-9);
}

TEST(Paramserver, AKilledJobResumesOnOtherRanksToTheSameModelAndRefusesAnotherInput) {
  const tests::Sandbox box;
  const std::string command =
      "paramserver --rows 300 --columns 200 --batch 100 --staleness 0 --tolerance 0 --max-iterations 200 "
      "--json";
  box.output(command + " --out whole");
  box.run(fmt::format(R"(mpirun -np 3 {} --checkpoint saved --checkpoint-every 1 --delay 20ms &
for _ in $(seq 3000); do ls saved | grep -qE 'step-([3-9]|[0-9][0-9])' && break; sleep 0.02; done
kill -KILL $(pgrep -P $!); wait)",
                      command));
  const auto result =
      box.json("mpirun -np 2 " + command + " --checkpoint saved --checkpoint-every 500 --out resumed");
  EXPECT_GE(result["resumed_from"], 3);
  EXPECT_LT(result["resumed_from"], 200);
  EXPECT_EQ(result["iterations"], 200);
  expect_same(read_model(box, "resumed"), read_model(box, "whole"));

  const tests::Outcome other = box.run(command + " --checkpoint saved --seed 2");
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, HasSubstr("checkpoint of another input"));
}

TEST(Paramserver, ThePlansCommandResumesFromItsPilot) {
  const tests::Sandbox box;
  const std::string text = box.output(
      "mpirun -np 2 paramserver --rows 400 --batch 50 --max-iterations 12 --plan --plan-iterations=5 "
      "--max-ranks 3 "
      "--checkpoint \"it's saved\" --failure-every 1h");
  EXPECT_THAT(text, HasSubstr("resume from iteration 5 with:"));
  const auto result =
      box.json(text.substr(text.find("mpirun"), text.size() - text.find("mpirun") - 1) + " --json");
  EXPECT_EQ(result["resumed_from"], 5);
  EXPECT_THAT(text, HasSubstr(fmt::format("* {:>5} ", result["ranks"].get<int>())));
}

TEST(Libsvm, AFileAsUsersHaveItGivesTheCleanFilesModel) {
  const tests::Sandbox box;
  box.write("clean", "+1 1:1 2:0.5\n-1 2:1 7:2\n+1 1:2\n-1\n");
  box.write("messy",
            "\xEF\xBB\xBF# made by hand\r\nyes qid:3 2:5e-1\t1:1.0 # a row\r\n\r\n no 2:1 5:0 7:+2 \r\nyes "
            "1:2\r\nno");
  box.write("test", "1.0 1:3 18446744073709551615:9\n0 7:5\n0 1:3\n1 0:1 1:2\n");
  EXPECT_EQ(box.json("paramserver --train clean --test test --staleness 0 --out a --json")["test_accuracy"],
            0.75);
  box.output("gzip messy && mpirun -np 3 paramserver --train messy.gz --staleness 0 --out b");
  expect_same(read_model(box, "b"), read_model(box, "a"));
  EXPECT_GT(read_model(box, "a").at("weight 1")[0], 0);
}

TEST(Libsvm, ABadLineIsNamedAndEndsAllRanks) {
  const tests::Sandbox box;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 3:nan", "rows:4: the value 'nan'"},
      {"1 -3:1", "rows:4: the feature '-3'"},
      {"1 3:1 3:2", "rows:4: feature 3 is there twice"},
      {"2 3:1", "rows:4: '2' is a third label"},
      {"3:1 4:1", "rows:4: the row starts with '3:1'"}};
  for (const auto& [line, message] : cases) {
    box.write("rows", fmt::format("# rows\n1 1:1\n0 2:1\n{}\n", line));
    const tests::Outcome outcome =
        box.run(fmt::format("{} paramserver --train rows", line[0] == '2' ? "mpirun -np 2" : ""));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Ratings, EachSeparatorReadsAlikeAndColumnsThatWouldMisleadAreRefused) {
  const tests::Sandbox box;
  const std::string command = "paramserver --model factorisation --max-iterations 3 --train ";
  box.write("plain", "1 2 3.5\n2 2 4\n3 1 1\n");
  box.write("mixed", "1::2::3.5::978\n\"2.0\";\"2\";4\n3\t1\t1\tgood film\n");
  box.output(command + "plain --out a && " + command + "mixed --out b");
  EXPECT_EQ(box.read("a"), box.read("b"));
  box.write("swapped", "user,rating,item\n1,4,2\n");
  EXPECT_THAT(box.run(command + "swapped").err, HasSubstr("swapped:1: 'rating' is not the third column"));
}

TEST(Paramserver, DivergenceIsAnErrorOnAllRanks) {
  const tests::Sandbox box;
  const tests::Outcome outcome =
      box.run("mpirun -np 2 paramserver --model factorisation --rows 100 --rate 1000 --penalty 10");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the loss diverged"));
}

// The bounds that are chosen when an iteration under a bound takes seconds(bound), of which 1 is work.
std::vector<WorkerClock> adapt(const std::function<double(WorkerClock)>& seconds, WorkerClock stable_up_to) {
  Adaptation adaptation(16);
  std::vector<WorkerClock> bounds;
  for (double loss = 1; bounds.size() < 8;) {
    const WorkerClock bound = adaptation.staleness();
    bounds.push_back(bound);
    loss *= bound <= stable_up_to ? 0.9 : 1.1;
    adaptation.observe({loss, seconds(bound), seconds(bound) - 1, bound});
  }
  return bounds;
}

TEST(Adaptation, RaisesTheBoundOnlyWhileThatSavesWaitingAndCostsNoProgress) {
  const auto rotating = [](WorkerClock bound) { return std::max(1.0, 6.0 / static_cast<double>(bound + 1)); };
  EXPECT_THAT(adapt([](WorkerClock) { return 1.05; }, 16), testing::Each(0));
  EXPECT_THAT(adapt(rotating, 16), ElementsAre(0, 1, 3, 7, 7, 7, 7, 7));
  EXPECT_THAT(adapt(rotating, 3), ElementsAre(0, 1, 3, 7, 3, 3, 3, 3));
  EXPECT_THAT(adapt([](WorkerClock) { return 2.0; }, 16), ElementsAre(0, 1, 3, 7, 0, 0, 0, 0));
}

// Two ranks, ten iterations of ten clocks, and 1 ms of computation on each rank in a clock.
Forecast forecast(int ranks, WorkerClock staleness, uint64_t interval, const Conditions& given) {
  Conditions conditions = given;
  conditions.schedule.max_iterations = 10;
  conditions.schedule.tolerance = 0;
  PilotRun pilot{2, 10, {}, 1, 2, 0.5, {{1e-3}, {1e-3}}, 1e-3};
  pilot.curve = LossCurve({conditions.schedule, 10, 2, {}, {5, 4, 3, 2, 1}});
  return CostModel(pilot, conditions).forecast(ranks, staleness, {interval})[0];
}

TEST(CostModel, GivesTheTimesThatCanBeWorkedOutByHand) {
  const Forecast plain = forecast(4, 0, 5, {.cores = 4});
  EXPECT_NEAR(plain.layers.data, 1 + 1, 1e-9);
  EXPECT_NEAR(plain.layers.computation, 0.05, 1e-9);
  EXPECT_NEAR(plain.layers.waiting, 0, 1e-9);
  EXPECT_NEAR(plain.layers.checkpoint, 1, 1e-9);
  EXPECT_NEAR(forecast(4, 0, 0, {.cores = 1}).seconds(), 1 + 4 + 0.2, 1e-3);

  const Conditions slowed{.schedule = {.straggler = {0.01}}, .cores = 4};
  EXPECT_NEAR(forecast(4, 0, 0, slowed).layers.waiting, 100 * 0.01 * 3 / 4, 0.01);
  EXPECT_NEAR(forecast(4, 4, 0, slowed).layers.waiting, 0, 0.02);
  const Conditions always_slow{.schedule = {.straggler = {0.01, 2}}, .cores = 4};
  EXPECT_NEAR(forecast(4, 4, 0, always_slow).layers.waiting, 100 * 0.01 * 3 / 4, 0.05);

  // A failure every 1000 s costs the restart and half of the 0.1 s of work.
  EXPECT_NEAR(forecast(2, 0, 0, {.cores = 2, .failure_seconds = 2000}).redone_seconds, 0.1 / 1000 * 3.05,
              1e-6);
}

TEST(CostModel, ForeseesTheIterationsThatARunNeeds) {
  const tests::Sandbox box;
  const std::string command =
      "paramserver --rows 3000 --columns 300 --nonzeros 8 --staleness 0 --seed 4 --json";
  const auto history = box.json(command + " --tolerance 0 --max-iterations 30")["history"];
  const auto plan =
      box.json(fmt::format("{} --target-loss {} --plan", command, history.back()["loss"].get<double>()));
  EXPECT_EQ(plan["iterations"], 10);
  EXPECT_EQ(plan["loss"], history[9]["loss"]);
  EXPECT_NEAR(plan["recommended"]["iterations"], 30, 6);
}

}  // namespace
}  // namespace perfcast::workloads::paramserver
