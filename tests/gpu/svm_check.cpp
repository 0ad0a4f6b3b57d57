// cgc-svm on the GPUs against its CPU path: each pass over the factor, whole trainings, and the timings.
#include <algorithm>
#include <cmath>

#include "base/cores.h"
#include "tests/gpu/check.h"
#include "tests/gpu/pretend_gpu.h"
#include "workloads/cgc_svm/solver/blas.h"
#include "workloads/cgc_svm/solver/low_rank.h"
#include "workloads/cgc_svm/solver/made_samples.h"
#include "workloads/cgc_svm/solver/training.h"

namespace perfcast::gpu_check {
namespace {

using namespace workloads::svm;
using workloads::Samples;

const workloads::Ranks one_rank;

Hardware with_gpus(const Check& check, const PipelineSettings& pipeline, int wanted = 0) {
  if (check.pretend()) return {one_rank, pipeline, pretend_gpus(wanted > 0 ? wanted : 2, 1 << 30)};
  return {one_rank, pipeline, open_gpus(one_rank, wanted)};
}

Samples made(const SampleRecipe& recipe) { return make_samples(recipe, 0, recipe.rows, {}); }

// Over the largest wanted number; NaN if any is.
double largest_difference(const std::vector<double>& found, const std::vector<double>& wanted) {
  if (found.size() != wanted.size()) return NAN;
  double difference = 0;
  double scale = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (std::isnan(found[i] - wanted[i])) return NAN;
    difference = std::max(difference, std::abs(found[i] - wanted[i]));
    scale = std::max(scale, std::abs(wanted[i]));
  }
  return difference / scale;
}

// A factor with made vectors in place.
struct ReadyFactor {
  ReadyFactor(const Samples& samples, SvmKernel kernel, int rank, Hardware& hardware)
      : rows(samples, hardware, hardware.host()),
        factor(hardware, {rows.size(), rank + 1, most_panel_bytes(samples, rows, {rank}, one_rank)}) {
    factor_kernel(kernel, samples, rows, {rank}, factor, hardware);
    for (size_t i = 0; i < rows.size(); ++i) {
      factor.scales()[i] = 1 + std::sin(i) / 2;
      factor.values()[i] = std::cos(i);
    }
  }

  std::vector<std::vector<double>> results_of_passes() {
    std::vector<std::vector<double>> results{factor.syrk(), factor.multiply_transposed()};
    factor.multiply(results[1]);
    results.emplace_back(factor.values(), factor.values() + factor.rows());
    return results;
  }

  SampleRows rows;
  LowRankFactor factor;
};

struct Layout {
  std::string name;
  PipelineSettings pipeline;
};

// No block is a multiple of a warp, and each lane ends on a short one.
std::vector<Layout> layouts(double small_cap) {
  return {{"on the GPU", {.streams = 1, .placement = Placement::device}},
          {"on the host, 3 streams", {.streams = 3, .block_rows = 101, .placement = Placement::host}},
          {"read in place", {.block_rows = 333, .placement = Placement::zero_copy}},
          {"over a memory cap, beside the CPU",
           {.threads = 2, .block_rows = 45, .cpu_share = 0.2, .device_bytes = small_cap}}};
}

void compare_passes(Check& check, const std::string& name, const SampleRecipe& recipe, SvmKernel kernel,
                    int rank, const std::vector<Layout>& ways) {
  const Samples samples = made(recipe);
  Hardware cpu(one_rank, {});
  const auto wanted = ReadyFactor(samples, kernel, rank, cpu).results_of_passes();
  for (const auto& [way, pipeline] : ways) {
    Hardware gpus = with_gpus(check, pipeline);
    const auto found = ReadyFactor(samples, kernel, rank, gpus).results_of_passes();
    const std::string what = name + ", " += way;
    check.expect_near(largest_difference(found[0], wanted[0]), 0, 1e-9, "SYRK: " + what);
    check.expect_near(largest_difference(found[1], wanted[1]), 0, 1e-9, "H'v: " + what);
    check.expect_near(largest_difference(found[2], wanted[2]), 0, 1e-9, "Hx: " + what);
  }
}

void compare_training(Check& check, const std::string& name, const SampleRecipe& recipe,
                      const SvmProblem& problem, const std::vector<Layout>& ways) {
  const Samples samples = made(recipe);
  Hardware cpu(one_rank, {});
  const SvmTraining wanted = train_svm(samples, problem, cpu);
  const std::vector<double> decisions = decision_values(wanted.model, samples, cpu);
  for (const auto& [way, pipeline] : ways) {
    Hardware gpus = with_gpus(check, pipeline);
    const SvmTraining found = train_svm(samples, problem, gpus);
    const std::string what = name + ", " += way;
    check.expect_near(found.solution.dual_objective / wanted.solution.dual_objective, 1, 1e-6,
                      "optimum: " + what);
    check.expect_near(largest_difference(decision_values(found.model, samples, cpu), decisions), 0, 1e-3,
                      "decisions: " + what);
  }
}

constexpr SvmKernel made_rbf{true, 0.05};

void compare(Check& check) {
  const uint64_t rows = check.pretend() ? 3001 : 20001;
  compare_passes(check, "RBF", {rows, 40}, made_rbf, 70, layouts(6e5));
  compare_passes(check, "wide linear", {rows, 5000, 10}, {}, 70, layouts(1.2e6));
  // From a width of about 1300, the largest cards use cuBLAS's SYRK and not its GEMM.
  compare_passes(check, "high rank", {rows, 40}, made_rbf, check.pretend() ? 130 : 2000, {layouts(0)[1]});
  compare_training(check, "linear", {rows, 40}, {}, layouts(2e5));
  compare_training(check, "RBF", {rows, 40}, {.kernel = made_rbf, .rank = 70}, layouts(6e5));
}

void sanitize(Check& check) {
  compare_passes(check, "RBF", {701, 40}, made_rbf, 70, layouts(4e5));
  compare_passes(check, "wide linear", {701, 5000, 10}, {}, 70, {layouts(0)[0]});
  compare_training(check, "linear", {301, 40}, {}, {layouts(0)[1]});
}

void time_training(Check& check, const std::string& name, const Samples& samples, const SvmProblem& problem,
                   const PipelineSettings& pipeline) {
  Hardware cpu(one_rank, pipeline);
  Hardware gpu = with_gpus(check, pipeline, 1);
  SvmProblem warm_up = problem;  // loads cuBLAS's kernels
  warm_up.solver.max_iterations = 1;
  train_svm(samples, warm_up, gpu);
  const SvmTraining slow = train_svm(samples, problem, cpu);
  const SvmTraining fast = train_svm(samples, problem, gpu);
  check.expect_near(fast.solution.dual_objective / slow.solution.dual_objective, 1, 1e-6,
                    name + ": same optimum");
  const auto seconds = [](const SvmTraining& training) {
    return training.factor_seconds + training.solve_seconds;
  };
  Check::figure(name + ": on the CPU", seconds(slow), "s");
  Check::figure(name + ": on one GPU", seconds(fast), "s");
  Check::figure(name + ": the GPU's speed", seconds(slow) / seconds(fast), "times the CPU's (target: 10)");
  Check::figure(name + ": without building the factor", slow.solve_seconds / fast.solve_seconds, "times");
}

void time_syrk(const Check& check, const Samples& samples, int rank, int threads) {
  const std::vector<Layout> ways{{"plain page-locked access", {threads, 1, 0, 0, Placement::zero_copy}},
                                 {"copies on 1 stream", {threads, 1, 0, 0, Placement::host}},
                                 {"the pipeline on 2 streams", {threads, 2, 0, 0, Placement::host}},
                                 {"the pipeline on 4 streams", {threads, 4, 0, 0, Placement::host}},
                                 {"the pipeline, with 2% on the CPU", {threads, 2, 0, 0.02, Placement::host}},
                                 {"the pipeline, with 10% on the CPU", {threads, 2, 0, 0.1, Placement::host}},
                                 {"the factor on the GPU", {threads, 2}}};
  double plain = 0;
  for (const auto& [way, pipeline] : ways) {
    Hardware gpu = with_gpus(check, pipeline, 1);
    ReadyFactor ready(samples, made_rbf, rank, gpu);
    double best = INFINITY;
    for (int round = 0; round < 5; ++round) best = std::min(best, seconds_of([&] { ready.factor.syrk(); }));
    if (plain == 0) plain = best;
    Check::figure("SYRK: " + way, plain / best, "times plain access, in " + std::to_string(best) + " s");
  }
}

void time_all(Check& check) {
  const int threads = check.pretend() ? 2 : std::min(64, static_cast<int>(base::allowed_cores().size()));
  const uint64_t rows = check.pretend() ? 500 : 300'000;
  const int rank = check.pretend() ? 16 : 1024;
  Check::figure("the CPU path, with OpenBLAS's " + blas::core_name() + " kernels", threads, "threads");
  const Samples samples = made({rows, 32});
  time_training(check, "RBF of rank " + std::to_string(rank), samples, {.kernel = made_rbf, .rank = rank},
                {threads});
  time_training(check, "linear, " + std::to_string(rank) + " features",
                made({rows / 2, static_cast<uint64_t>(rank)}), {}, {threads});
  time_syrk(check, samples, rank, threads);
}

}  // namespace
}  // namespace perfcast::gpu_check

int main(int argc, char** argv) {
  namespace gpu_check = perfcast::gpu_check;
  return gpu_check::run_stage(argc, argv, {gpu_check::compare, gpu_check::sanitize, gpu_check::time_all});
}
