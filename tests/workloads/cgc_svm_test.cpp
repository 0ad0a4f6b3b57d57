#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <sstream>

#include "base/error.h"
#include "tests/gpu/pretend_gpu.h"
#include "tests/support/sandbox.h"
#include "tests/workloads/quick_mpi.h"
#include "workloads/cgc_svm/solver/cholesky.h"
#include "workloads/cgc_svm/solver/made_samples.h"
#include "workloads/cgc_svm/solver/pivots.h"
#include "workloads/cgc_svm/solver/training.h"

namespace perfcast::workloads::svm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Ranks alone;

Samples made_rows(const SampleRecipe& recipe) { return make_samples(recipe, 0, recipe.rows, {}); }

double plain_kernel(SvmKernel kernel, const SparseVector& u, const SparseVector& v) {
  const auto dot = [](const SparseVector& a, const SparseVector& b) {
    double sum = 0;
    for (const FeatureValue& x : a) {
      for (const FeatureValue& y : b) sum += x.feature == y.feature ? x.value * y.value : 0;
    }
    return sum;
  };
  return kernel.rbf ? std::exp(-kernel.gamma * (dot(u, u) + dot(v, v) - 2 * dot(u, v))) : dot(u, v);
}

// The dual's minimum by another method: exact steps on the pair that violates optimality most, on the whole
// matrix.
double reference_optimum(const Samples& samples, SvmKernel kernel, double cost) {
  const std::vector<SparseVector> points = points_of(samples);
  const size_t n = points.size();
  std::vector<double> k(n * n);
  for (size_t i = 0; i < n * n; ++i) k[i] = plain_kernel(kernel, points[i / n], points[i % n]);
  const std::vector<double>& y = samples.labels;
  std::vector<double> b(n);      // y a
  std::vector<double> pull = y;  // y - K b
  const auto room_up = [&](size_t i) { return std::max(0.0, y[i] * cost) - b[i]; };
  const auto room_down = [&](size_t i) { return b[i] - std::min(0.0, y[i] * cost); };
  for (;;) {
    size_t up = n;
    size_t down = n;
    for (size_t i = 0; i < n; ++i) {
      if (room_up(i) > 1e-14 && (up == n || pull[i] > pull[up])) up = i;
      if (room_down(i) > 1e-14 && (down == n || pull[i] < pull[down])) down = i;
    }
    if (pull[up] - pull[down] < 1e-6) break;
    const double curvature = std::max(1e-12, k[up * n + up] + k[down * n + down] - 2 * k[up * n + down]);
    const double step = std::min({(pull[up] - pull[down]) / curvature, room_up(up), room_down(down)});
    b[up] += step;
    b[down] -= step;
    for (size_t i = 0; i < n; ++i) pull[i] -= step * (k[up * n + i] - k[down * n + i]);
  }
  double objective = 0;
  for (size_t i = 0; i < n; ++i) objective -= b[i] * (y[i] + pull[i]) / 2;
  return objective;
}

// From the model alone, so it checks the map from the factor back to the kernel.
double primal_objective(const SvmModel& model, const Samples& samples, double cost, Hardware& hardware) {
  double objective = 0;
  for (size_t i = 0; i < model.points.size(); ++i) {
    for (size_t j = 0; j < model.points.size(); ++j)
      objective += model.weights[i] * model.weights[j] *
                   plain_kernel(model.kernel, model.points[i], model.points[j]) / 2;
  }
  const std::vector<double> decisions = decision_values(model, samples, hardware);
  for (size_t i = 0; i < samples.size(); ++i)
    objective += cost * std::max(0.0, 1 - samples.labels[i] * decisions[i]);
  return objective;
}

TEST(SvmSolver, AFullRankFactorGivesTheOptimumOfAnotherMethod) {
  Hardware hardware(alone, {.threads = 2, .block_rows = 17});
  const std::vector<std::pair<SampleRecipe, SvmKernel>> cases{
      {{150, 4}, {}}, {{150, 4}, {true, 0.5}}, {{100, 3000, 6}, {}}, {{100, 3000, 6}, {true, 0.1}}};
  for (const auto& [recipe, kernel] : cases) {
    const Samples samples = made_rows(recipe);
    const double optimum = reference_optimum(samples, kernel, 2);
    for (const int correctors : {0, 2}) {
      const SvmTraining found =
          train_svm(samples, {.kernel = kernel, .solver = {.cost = 2, .correctors = correctors}}, hardware);
      EXPECT_NEAR(found.solution.dual_objective / optimum, 1, 1e-6);
      EXPECT_NEAR(primal_objective(found.model, samples, 2, hardware) / -optimum, 1, 1e-6);
      EXPECT_LE(found.solution.duality_gap, 1e-7);
      EXPECT_LE(found.solution.iterations, 20);
      EXPECT_EQ(found.residual, 0);
    }
  }
}

TEST(SvmSolver, AHigherRankLeavesLessOfTheKernelAndPredictsThroughItsOwnMap) {
  Hardware hardware(alone, {});
  const Samples samples = made_rows({600, 4});
  SvmTraining before{.solution = {.dual_objective = -INFINITY}, .residual = 1};
  for (const int rank : {5, 30, 140}) {
    const SvmTraining found = train_svm(samples, {.kernel = {true, 0.3}, .rank = rank}, hardware);
    EXPECT_EQ(found.rank, rank);
    EXPECT_LT(found.residual, before.residual);
    EXPECT_GT(found.solution.dual_objective, before.solution.dual_objective);
    EXPECT_NEAR(primal_objective(found.model, samples, 1, hardware) / -found.solution.dual_objective, 1,
                1e-6);
    before = found;
  }
  EXPECT_LT(before.residual, 0.05);
}

TEST(SvmSolver, WithoutARankTheFactorGrowsWithTheCost) {
  Hardware hardware(alone, {});
  const Samples samples = made_rows({700, 4});
  const auto trained = [&](double cost) {
    return train_svm(samples, {.kernel = {true, 0.7}, .solver = {.cost = cost, .max_iterations = 1}},
                     hardware);
  };
  const SvmTraining loose = trained(1);
  const SvmTraining tight = trained(100);
  EXPECT_LE(loose.residual, 0.1);
  EXPECT_LE(tight.residual, 0.001);
  EXPECT_LT(loose.rank, tight.rank);
}

TEST(SvmSolver, UnscaledAndDependentFeaturesStillConverge) {
  Hardware hardware(alone, {});
  Samples samples = made_rows({500, 6});
  for (size_t i = 0; i < samples.values.size(); i += 6) {
    samples.values[i + 1] *= 1e4;
    samples.values[i + 2] *= 1e-4;
    samples.values[i + 4] = samples.values[i + 1];
    samples.values[i + 5] = 100;
  }
  const SvmTraining found = train_svm(samples, {}, hardware);
  EXPECT_LE(found.solution.duality_gap, 1e-6);
  EXPECT_NEAR(primal_objective(found.model, samples, 1, hardware) / -found.solution.dual_objective, 1, 1e-6);
}

TEST(SvmSolver, CholeskyOnThreadsRebuildsItsMatrixAndRefusesAnIndefiniteOne) {
  Hardware hardware(alone, {.threads = 3});
  constexpr int size = 300;
  std::vector<double> matrix(size_t{size} * size);
  const DenseBlock block{matrix.data(), size, size};
  const auto fill = [&] {  // min(i, j) + 1, whose factor is all ones
    for (int i = 0; i < size * size; ++i) matrix[i] = std::min(i / size, i % size) + 1;
  };
  fill();
  ASSERT_TRUE(factorise(block, hardware));
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) ASSERT_NEAR(block.column(j)[i], 1, 1e-12);
  }
  fill();
  matrix.back() -= 2;
  EXPECT_FALSE(factorise(block, hardware));
}

RC_GTEST_PROP(SvmPipeline, AnyLayoutWithinItsMemoryGivesTheSameSteps, ()) {
  const auto between = [](int least, int most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
  };
  const Samples samples =
      made_rows({static_cast<uint64_t>(between(2, 900)), 9, static_cast<uint64_t>(between(0, 4))});
  const SvmProblem problem{
      .kernel = {between(0, 1) == 1, 0.2}, .rank = between(1, 12), .solver = {.max_iterations = 2}};
  const PipelineSettings pipeline{
      between(1, 2), between(1, 2), between(0, 40), between(0, 4) / 4.0,
      *rc::gen::element(Placement::automatic, Placement::host, Placement::zero_copy)};
  Hardware plain(alone, {});
  Hardware piped(alone, pipeline, gpu_check::pretend_gpus(between(1, 3), size_t{20'000} * pipeline.streams));
  const SvmTraining wanted = train_svm(samples, problem, plain);
  const SvmTraining found = train_svm(samples, problem, piped);
  RC_ASSERT(found.rank == wanted.rank);
  for (size_t j = 0; j < wanted.solution.weights.size(); ++j)
    RC_ASSERT(std::abs(found.solution.weights[j] - wanted.solution.weights[j]) < 1e-7);
}

TEST(SvmPipeline, AFactorLargerThanTheGpusStaysOnThemInPart) {
  const Samples samples = made_rows({4000, 30});  // 1 MB
  const auto trained = [&](PipelineSettings pipeline, size_t capacity) {
    Hardware hardware(alone, pipeline, gpu_check::pretend_gpus(2, capacity));
    return train_svm(samples, {}, hardware);
  };
  const SvmTraining roomy = trained({.cpu_share = 0.25}, 10'000'000);
  const SvmTraining tight = trained({.block_rows = 50}, 250'000);
  EXPECT_EQ(roomy.share_on_gpus, 0.75);
  EXPECT_EQ(tight.share_on_gpus, 0.4);
  EXPECT_NEAR(tight.solution.dual_objective / roomy.solution.dual_objective, 1, 1e-7);
  EXPECT_THAT([&] { trained({.placement = Placement::device}, 250'000); },
              testing::ThrowsMessage<base::BadInput>(HasSubstr("on a GPU that gives")));
  EXPECT_THROW(trained({.block_rows = 1000}, 250'000), base::BadInput);
  EXPECT_THROW(trained({.device_bytes = 1000}, 10'000'000), base::BadInput);
}

TEST(Gpus, RanksShareANodesGpusOnlyIfThereAreTooFew) {
  const auto dealt = [](int present, RankPlace place, int wanted) {
    std::vector<Gpu> visible(present);
    for (int id = 0; id < present; ++id) visible[id].id = id;
    std::vector<int> found;
    for (const Gpu& gpu : gpus_of_rank(visible, place, wanted)) found.push_back(gpu.id);
    return found;
  };
  EXPECT_THAT(dealt(4, {1, 2}, 0), ElementsAre(2, 3));
  EXPECT_THAT(dealt(2, {2, 3}, 0), ElementsAre(0));
  EXPECT_THAT(dealt(2, {1, 3}, 0), ElementsAre(1));
  EXPECT_THAT(dealt(3, {1, 2}, 2), ElementsAre(2, 0));
  EXPECT_THROW(dealt(1, {}, 2), base::BadInput);
}

// Three ranks each see one GPU as number 0.
TEST(Gpus, SharersAreCountedByIdentity) {
  struct FirstOfThree : Ranks {
    RankPlace in_job() const override { return {0, 3}; }
    using Ranks::sum;
    void sum(std::span<uint64_t> identities) const override { identities[1] += 7, identities[2] += 9; }
  };
  for (const auto& [identity, sharers] : {std::pair(5U, 1), std::pair(7U, 2)}) {
    std::vector<Gpu> mine{{.identity = identity}};
    count_sharers(FirstOfThree(), mine);
    EXPECT_EQ(mine[0].sharers, sharers);
  }
}

TEST(CgcSvm, TwoPointsGiveTheTextbookMarginOnMoreRanksThanRows) {
  const tests::Sandbox box;
  box.write("train", "spam 7:3\nham 7:1\n");
  box.write("test", "ham 7:1.5\nspam 7:4 9:5\nspam\n");
  const auto result =
      box.json(quickly("mpirun -np 3 cgc-svm --train train --test test --cost 10 --predictions out --json"));
  EXPECT_NEAR(result["dual_objective"].get<double>(), -0.5, 1e-6);
  EXPECT_DOUBLE_EQ(result["test_accuracy"].get<double>(), 2.0 / 3);
  std::istringstream lines(box.read("out"));
  for (const auto& [label, decision] : {std::pair{"ham", -0.5}, {"spam", 2.0}, {"ham", -2.0}}) {
    std::pair<std::string, double> found;
    lines >> found.first >> found.second;
    EXPECT_EQ(found.first, label);
    EXPECT_NEAR(found.second, decision, 1e-5);
  }
}

TEST(CgcSvm, AnyNumberOfRanksAndThreadsFindsTheSameOptimum) {
  const tests::Sandbox box;
  for (const std::string data :
       {"--features 12", "--features 4 --kernel rbf --rank 80", "--features 1e6 --nonzeros 30 --rank 70"}) {
    const std::string job = "cgc-svm --rows 1500 --json " + data;
    const auto one = box.json(quickly(job + " --threads 2"));
    const auto three = box.json(quickly("mpirun -np 3 " + job));
    EXPECT_NEAR(three["dual_objective"].get<double>() / one["dual_objective"].get<double>(), 1, 2e-7);
    EXPECT_LE(three["duality_gap"], 1e-7);
    EXPECT_EQ(three["features"], one["features"]);
    EXPECT_EQ(three["test_accuracy"], one["test_accuracy"]);
    EXPECT_GT(three["test_accuracy"], 0.7) << data;
  }
}

TEST(CgcSvm, MemoryOfARankFallsWithTheRanks) {
  const tests::Sandbox box;
  const std::string job =
      "cgc-svm --rows 1e5 --features 100 --nonzeros 5 --max-iterations 1 --threads 1 --json";
  const double one = box.json(quickly(job))["peak_bytes"];
  const double four = box.json(quickly("mpirun -np 4 " + job))["peak_bytes"];
  EXPECT_GT(one - four, 0.75 * 8e7);  // the factor has 80 MB
}

TEST(CgcSvm, ASavedModelPredictsTheSameOnOtherRanks) {
  const tests::Sandbox box;
  std::string rows;
  for (int i = 0; i < 200; ++i) {
    const double x = std::sin(i * 1.7);
    const double y = std::cos(i * 2.9);
    rows += fmt::format("{} 1:{} 18446744073709551615:{}\n", x * x + y * y < 1 ? 4 : 2, x, y);
  }
  box.write("ring", rows);
  for (const std::string kernel : {"linear", "rbf --cost 100"}) {
    const auto trained = box.json(quickly(
        "cgc-svm --train ring --test ring --save model --predictions first --json --kernel " + kernel));
    const auto read =
        box.json(quickly("mpirun -np 2 cgc-svm --model model --test ring --predictions second --json"));
    EXPECT_EQ(read["test_accuracy"], trained["test_accuracy"]);
    EXPECT_EQ(box.output("cut -c1 first"), box.output("cut -c1 second"));
    EXPECT_EQ(read["test_accuracy"] > 0.95, kernel != "linear");
  }
}

constexpr const char* model_of_format_1 =
    "cgc-svm model 1\nkernel rbf 0.5\nclasses no yes\nbias -1\n4 1:1 3:2\nend\n";

TEST(CgcSvm, AModelOfFormat1KeepsItsMeaning) {
  const tests::Sandbox box;
  box.write("model", model_of_format_1);
  box.write("test", "yes 1:1 2:1 3:1\n");
  EXPECT_THAT(box.output(quickly("cgc-svm --model model --test test --predictions out")),
              HasSubstr("100.00% of 1 "));
  EXPECT_NEAR(std::stod(box.read("out").substr(4)), 4 * std::exp(-1) - 1, 1e-14);
}

TEST(CgcSvm, BadInputGetsOneErrorWithItsCause) {
  const tests::Sandbox box;
  box.write("model", model_of_format_1);
  box.write("rows", "yes 1:1\nno 1:2\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"sed 's/model 1/model 2/' model > m; cgc-svm --model m --test rows", "m:1: the model has format 2"},
      {"head -5 model > m; mpirun -np 2 cgc-svm --model m --test rows", "m is cut short"},
      {"sed 's/3:2/3:x/' model > m; cgc-svm --model m --test rows", "m:5: the value"},
      {"cgc-svm --model rows --test rows", "rows:1: this is not a model"},
      {"cgc-svm --train rows --save rows", "rows is an input"},
      {"cgc-svm --train rows --test rows --save m --predictions ./m", "the same file"},
      {"cgc-svm --train rows --gamma 2", "--gamma has no effect on the linear kernel"},
      {"cgc-svm --train rows --streams 2", "--streams has no effect on the CPU"},
      {"cgc-svm --rows 1e12", "this input needs about"},
      {"cgc-svm", "no rows to train on"}};
  for (const auto& [line, message] : cases) {
    const tests::Outcome outcome = box.run(quickly(line));
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.err.find("error:"), outcome.err.rfind("error:"));
  }
}

TEST(CgcSvm, DegenerateRowsGiveFiniteResultsOrAWarning) {
  const tests::Sandbox box;
  box.write("empty", "1\n1\n-1\n");
  box.write("twins", "1 1:2\n1 1:2\n-1 1:2\n");
  for (const std::string flags : {"empty", "empty --kernel rbf", "twins --kernel rbf"}) {
    const auto result = box.json(quickly("cgc-svm --json --test twins --train " + flags));
    EXPECT_NEAR(result["dual_objective"].get<double>(), -2, 1e-6) << flags;
    EXPECT_DOUBLE_EQ(result["test_accuracy"].get<double>(), 2.0 / 3);
  }
  const tests::Outcome early = box.run(quickly("cgc-svm --rows 100 --max-iterations 2"));
  EXPECT_EQ(early.status, 0);
  EXPECT_THAT(early.err, HasSubstr("raise --max-iterations"));
  EXPECT_THAT(
      box.run(quickly("cgc-svm --rows 2100 --features 2 --kernel rbf --gamma 1e9 --max-iterations 1")).err,
      HasSubstr("rank 1024 holds only 49% of the kernel's trace"));
}

TEST(CgcSvm, CudaWithoutAGpuIsAnError) {
  const tests::Sandbox box;
  const tests::Outcome outcome =
      box.run(quickly("CUDA_VISIBLE_DEVICES= mpirun -np 2 cgc-svm --rows 100 --device cuda"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("error: (no GPU: |this program was not built with CUDA)"));
  EXPECT_EQ(outcome.out, "");
}

TEST(GpuCheck, PassesOnlyIfEveryStageAndTheSanitizerRanAndHeld) {
  const tests::Sandbox box;
  box.write("sanitizer", "#!/bin/sh\necho \"$*\" >> calls\n[ \"$2\" != \"$FAULTY\" ]\n");
  box.output(
      "chmod +x sanitizer; mkdir real quick; ln -s $BUILD/gpu-checks/svm_check real; ln -s /bin/true quick");
  const std::string run = " $SOURCE/tests/gpu/run-checks ";
  const std::string passed = box.output("COMPUTE_SANITIZER=./sanitizer" + run + "real --pretend");
  EXPECT_THAT(passed, HasSubstr("ok     SYRK: RBF, over a memory cap"));
  EXPECT_THAT(passed, HasSubstr("Every check passed, with the CPU in place of a GPU"));
  EXPECT_EQ(box.output("cut -d' ' -f2 calls | xargs"), "memcheck initcheck racecheck synccheck\n");

  const tests::Outcome faulty = box.run("FAULTY=racecheck COMPUTE_SANITIZER=./sanitizer" + run + "quick");
  EXPECT_EQ(faulty.status, 1);
  EXPECT_THAT(faulty.out, HasSubstr("FAILED true: racecheck"));
  const tests::Outcome unchecked = box.run("COMPUTE_SANITIZER=./absent" + run + "quick");
  EXPECT_EQ(unchecked.status, 1);
  EXPECT_THAT(unchecked.out, HasSubstr("NOT CHECKED"));
  const tests::Outcome bare = box.run("CUDA_VISIBLE_DEVICES=" + run + "real");
  EXPECT_EQ(bare.status, 3);
  EXPECT_THAT(bare.err, HasSubstr("none has run"));
}

}  // namespace
}  // namespace perfcast::workloads::svm
