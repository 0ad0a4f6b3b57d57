#include "workloads/cgc_svm/solver/training.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>

#include "workloads/cgc_svm/solver/low_rank.h"

namespace perfcast::workloads::svm {
namespace {

// Without --rank. Time grows with the rank's square, and at these a core takes a minute or so for 30,000
// rows.
constexpr int most_linear_rank = 2048;
constexpr int most_rbf_rank = 1024;
// An RBF factor stops between these ranks at this residual. What it lacks weighs in the objective in
// proportion to the cost, so a cost above 1 divides the residual.
constexpr int least_rbf_rank = 256;
constexpr double enough_residual = 0.1;
// The solver's vectors, and the samples in both of their forms.
constexpr double bytes_per_row = 8 * 22;
constexpr double bytes_per_entry = 16 + 12;

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

RankRule rank_rule(const SvmProblem& problem) {
  if (problem.rank > 0) return {.most = problem.rank, .seed = problem.seed};
  if (!problem.kernel.rbf) return {.most = most_linear_rank, .seed = problem.seed};
  return {most_rbf_rank, least_rbf_rank, enough_residual / std::max(1.0, problem.solver.cost), problem.seed};
}

// Collective: the features of all ranks, unless there are more than `most`.
std::optional<FeatureIndex> few_features(const SampleRows& rows, int most, const Hardware& hardware) {
  auto widest = static_cast<double>(rows.index().ids().size());
  hardware.ranks.max({&widest, 1});
  if (widest > most) return std::nullopt;
  FeatureIndex all(hardware.gather(rows.index().ids()));
  if (std::ssize(all.ids()) > most) return std::nullopt;
  return all;
}

double host_bytes(const Samples& samples, const FactorShape& shape, const Hardware& hardware) {
  double row_bytes = 8.0 * shape.columns * static_cast<double>(shape.rows);
  const Placement placement = hardware.pipeline.placement;
  if (placement == Placement::automatic || placement == Placement::device) {
    for (const auto& gpu : hardware.gpus) row_bytes -= static_cast<double>(gpu->capacity());
  }
  const double squares =
      hardware.team.size() + 3.0;  // each lane's sums, their total, and two Cholesky factors
  return std::max(0.0, row_bytes) + squares * 8 * shape.columns * shape.columns +
         bytes_per_row * static_cast<double>(shape.rows) +
         bytes_per_entry * static_cast<double>(samples.values.size());
}

void use_unit_points(SvmModel& model) {
  std::map<uint64_t, double> by_feature;
  for (size_t j = 0; j < model.points.size(); ++j) {
    for (const auto& [feature, value] : model.points[j]) by_feature[feature] += model.weights[j] * value;
  }
  model.weights.clear();
  model.points.clear();
  for (const auto& [feature, weight] : by_feature) {
    model.weights.push_back(weight);
    model.points.push_back({{feature, 1}});
  }
}

}  // namespace

SvmTraining train_svm(const Samples& samples, const SvmProblem& problem, Hardware& hardware,
                      const ReserveMemory& reserve) {
  auto start = Clock::now();
  std::optional<SampleRows> rows(std::in_place, samples, hardware, hardware.host());
  RankRule rule = rank_rule(problem);
  rule.most = static_cast<int>(std::min<uint64_t>(rule.most, samples.total));
  // With few enough features, the linear kernel's factor is the data itself.
  const auto dense = problem.kernel.rbf ? std::nullopt : few_features(*rows, rule.most, hardware);
  const FactorShape shape{
      rows->size(), 1 + (dense ? static_cast<int>(dense->ids().size()) : rule.most),
      dense ? sizeof(int32_t) * dense->ids().size() : most_panel_bytes(samples, *rows, rule, hardware.ranks)};
  if (reserve) reserve(host_bytes(samples, shape, hardware));
  LowRankFactor factor(hardware, shape);
  LowRank low_rank;
  if (dense) {
    std::vector<int32_t> slots;
    for (const uint64_t id : rows->index().ids()) slots.push_back(1 + dense->find(id));
    factor.start(*rows, slots, shape.columns);
  } else {
    low_rank = factor_kernel(problem.kernel, samples, *rows, rule, factor, hardware);
  }
  rows.reset();
  SvmTraining training{.rank = factor.columns() - 1, .residual = low_rank.residual};
  training.share_on_gpus = static_cast<double>(factor.rows_on_gpus()) / static_cast<double>(samples.total);
  hardware.ranks.sum({&training.share_on_gpus, 1});
  training.factor_seconds = seconds_since(start);

  start = Clock::now();
  training.solution = solve_svm(factor, problem.solver, hardware);
  training.solve_seconds = seconds_since(start);

  const std::vector<double>& u = training.solution.weights;
  SvmModel& model = training.model = {problem.kernel, u[0], {u.begin() + 1, u.end()}};
  if (dense) {
    for (const uint64_t id : dense->ids()) model.points.push_back({{id, 1}});
    return training;
  }
  model.weights = pivot_weights(low_rank, rule, model.weights, hardware);
  model.points = std::move(low_rank.pivots);
  if (!problem.kernel.rbf) use_unit_points(model);
  return training;
}

}  // namespace perfcast::workloads::svm
