// The speed of cgc-svm's SYRK on the CPU, with its scaling and its sums, beside one call of OpenBLAS's dsyrk.
//   bench_svm_syrk THREADS
#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <string>

#include "tests/gpu/check.h"
#include "workloads/cgc_svm/solver/blas.h"
#include "workloads/cgc_svm/solver/factor.h"
#include "workloads/cgc_svm/solver/made_samples.h"

namespace {

using namespace perfcast::workloads;
using perfcast::gpu_check::seconds_of;

constexpr int syrk_rounds = 7;

// The quicker of the two layouts.
double fastest_dsyrk(int rows, int width, int threads) {
  svm::blas::use_threads(threads);
  const std::vector<double> matrix(static_cast<size_t>(rows) * width, 0.5);
  std::vector<double> out(static_cast<size_t>(width) * width);
  double best = INFINITY;
  for (int round = 0; round < 2 * syrk_rounds; ++round) {
    const bool by_rows = round % 2 == 0;
    best = std::min(best, seconds_of([&] {
                      cblas_dsyrk(by_rows ? CblasRowMajor : CblasColMajor, CblasLower, CblasTrans, width,
                                  rows, 1, matrix.data(), by_rows ? width : rows, 0, out.data(), width);
                    }));
  }
  return best;
}

double fastest_pipeline(int count, int features, int threads) {
  const Ranks ranks;
  svm::Hardware hardware(ranks, {threads});
  const Samples samples = svm::make_samples({.features = static_cast<uint64_t>(features)}, 0, count, {});
  const svm::SampleRows rows(samples, hardware, hardware.host());
  svm::LowRankFactor factor(hardware, {rows.size(), features + 1});
  std::vector<int32_t> slots(features);
  std::iota(slots.begin(), slots.end(), 1);
  factor.start(rows, slots, features + 1);
  std::fill_n(factor.scales(), count, 0.5);
  std::fill_n(factor.values(), count, 0.5);
  double best = INFINITY;
  for (int round = 0; round < 2 * syrk_rounds; ++round)
    best = std::min(best, seconds_of([&] { factor.syrk(); }));
  return best;
}

}  // namespace

int main(int argc, char** argv) try {
  const int threads = argc > 1 ? std::stoi(argv[1]) : 1;
  std::puts(
      "| rows | rank | threads | `dsyrk`, GFLOP/s | cgc-svm | share |\n| --- | --- | --- | --- | --- | --- "
      "|");
  for (const auto& [rows, rank] : {std::pair{49990, 22}, {32561, 123}, {20000, 384}, {8000, 1024}}) {
    const int width = rank + 2;  // with the labels and a right side
    const double giga = 1e-9 * rows * width * (width + 1);
    const double ours = giga / fastest_pipeline(rows, rank, threads);
    const double theirs = giga / fastest_dsyrk(rows, width, threads);
    std::printf("| %d | %d | %d | %.1f | %.1f | %.0f%% |\n", rows, rank, threads, theirs, ours,
                100 * ours / theirs);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
