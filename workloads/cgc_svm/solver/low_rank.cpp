#include "workloads/cgc_svm/solver/low_rank.h"

#include <algorithm>
#include <cmath>

#include "workloads/cgc_svm/solver/blas.h"
#include "workloads/cgc_svm/solver/pivots.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::svm {
namespace {

// More than a panel, since some are refused.
constexpr size_t candidates_per_panel = 96;
// A candidate is refused once the panel's earlier pivots leave less of its residual: it is nearly one of
// them.
constexpr double least_novelty = 0.2;
// A residual below this share of the row's own kernel value is rounding.
constexpr double negligible_residual = 1e-10;

// K(rows, points), by columns.
std::vector<double> kernel_matrix(SvmKernel kernel, const SampleRows& rows,
                                  std::span<const SparseVector> points, Hardware& hardware) {
  std::vector<double> matrix(rows.size() * points.size());
  const DenseBlock whole{matrix.data(), static_cast<int>(rows.size()), static_cast<int>(points.size())};
  hardware.share_out((points.size() + panel_width - 1) / panel_width,
                     [&](size_t first, size_t end, int thread) {
                       for (size_t j = first * panel_width; j < end * panel_width; j += panel_width) {
                         const Panel panel = make_panel(kernel, points.subspan(j), rows.index());
                         hardware.streams[thread]->kernel_columns(
                             rows.from(0), panel.view(), whole.slice(static_cast<int>(j), panel.size()));
                       }
                     });
  return matrix;
}

// Cholesky's steps on the candidates' residual matrix, in their order. Column j ends as the factor's, for
// each j that is given back.
std::vector<int> accept_candidates(DenseBlock residual, const std::vector<double>& floors, int most) {
  std::vector<int> accepted;
  for (int j = 0; j < residual.rows && std::ssize(accepted) < most; ++j) {
    double* column = residual.column(j);
    if (!(column[j] > floors[j])) continue;
    const double root = std::sqrt(column[j]);
    for (int i = j; i < residual.rows; ++i) column[i] /= root;
    for (int k = j + 1; k < residual.rows; ++k) {
      for (int i = k; i < residual.rows; ++i) residual.column(k)[i] -= column[i] * column[k];
    }
    accepted.push_back(j);
  }
  return accepted;
}

// On rank 0: appends the rows of L for the candidates that it accepts, and gives those. Their rows of G are
// computed anew, which is cheaper than fetching them from the ranks' devices.
std::vector<int> grow_lower(SvmKernel kernel, const Samples& candidates,
                            const std::vector<SparseVector>& pivots, DenseBlock lower, Hardware& hardware) {
  const auto count = static_cast<int>(candidates.size());
  const auto known = static_cast<int>(pivots.size());
  const SampleRows rows(candidates, hardware, *hardware.cpu);
  std::vector<double> against_pivots = kernel_matrix(kernel, rows, pivots, hardware);
  std::vector<double> among = kernel_matrix(kernel, rows, points_of(candidates), hardware);
  const DenseBlock g{against_pivots.data(), count, known};
  const DenseBlock residual{among.data(), count, count};
  std::vector<double> floors(count);
  for (int i = 0; i < count; ++i) floors[i] = negligible_residual * residual.column(i)[i];
  blas::divide_by_transposed(blas::part(lower, 0, 0, known, known), blas::all(g));
  blas::subtract_product(blas::all(g), blas::all(g), blas::all(residual));
  for (int i = 0; i < count; ++i) floors[i] = std::max(floors[i], least_novelty * residual.column(i)[i]);

  std::vector<int> accepted = accept_candidates(residual, floors, std::min(panel_width, lower.rows - known));
  for (int i = 0; i < std::ssize(accepted); ++i) {
    for (int j = 0; j < known; ++j) lower.column(j)[known + i] = g.column(j)[accepted[i]];
    for (int j = 0; j <= i; ++j)
      lower.column(known + j)[known + i] = residual.column(accepted[j])[accepted[i]];
  }
  return accepted;
}

// Collective: the rows of L from `first` up to `end`, by columns.
std::vector<double> rows_of_lower(DenseBlock lower, int first, int end, const Hardware& hardware) {
  const size_t count = end - first;
  std::vector<double> part(count * end);
  for (int j = 0; hardware.leads() && j < end; ++j)
    std::copy_n(lower.column(j) + first, count, &part[count * j]);
  hardware.spread_from_leader(part);
  return part;
}

}  // namespace

size_t most_panel_bytes(const Samples& samples, const SampleRows& rows, const RankRule& rule,
                        const Ranks& ranks) {
  double longest = 0;
  for (size_t row = 0; row < samples.size(); ++row)
    longest = std::max(longest, static_cast<double>(samples.starts[row + 1] - samples.starts[row]));
  ranks.max({&longest, 1});
  const size_t features = rows.index().ids().size();
  const size_t slots = std::min(features, panel_width * static_cast<size_t>(longest));
  return sizeof(int32_t) * features + sizeof(double) * panel_width * (slots + 1 + rule.most);
}

LowRank factor_kernel(SvmKernel kernel, const Samples& samples, const SampleRows& rows, const RankRule& rule,
                      LowRankFactor& factor, Hardware& hardware) {
  LowRank result;
  if (hardware.leads()) result.lower.resize(static_cast<size_t>(rule.most) * rule.most);
  const DenseBlock lower{result.lower.data(), rule.most, rule.most};
  const double* squares = rows.from(0).squares;
  const auto diagonal = [&](size_t row) { return kernel.rbf ? 1 : squares[row]; };
  std::vector<double> residuals(rows.size());
  const auto [trace] = hardware.sum_over<1>(rows.size(), [&](size_t i, auto& sums) {
    residuals[i] = diagonal(i);
    sums[0] += residuals[i];
  });
  factor.start(rows, {}, 1);
  result.residual = trace > 0;
  for (int known = 0; known < rule.most && result.residual > (known < rule.least ? 0 : rule.residual);) {
    const Samples candidates =
        draw_candidates(samples, residuals, candidates_per_panel, mix(rule.seed, known), hardware);
    std::vector<int> chosen;
    if (hardware.leads()) chosen = grow_lower(kernel, candidates, result.pivots, lower, hardware);
    const std::vector<uint64_t> accepted = hardware.gather({chosen.begin(), chosen.end()});
    if (accepted.empty()) break;
    const std::vector<SparseVector> points = points_of(candidates);
    for (const uint64_t turn : accepted) result.pivots.push_back(points[turn]);
    const auto grown = static_cast<int>(result.pivots.size());
    factor.extend(rows, make_panel(kernel, std::span(result.pivots).subspan(known), rows.index()),
                  rows_of_lower(lower, known, grown, hardware));
    known = grown;
    const auto [left] = hardware.sum_over<1>(rows.size(), [&](size_t i, auto& sums) {
      residuals[i] -= factor.values()[i];
      if (!(residuals[i] > negligible_residual * diagonal(i))) residuals[i] = 0;
      sums[0] += residuals[i];
    });
    result.residual = left / trace;
  }
  return result;
}

std::vector<double> pivot_weights(LowRank& low_rank, const RankRule& rule, std::vector<double> weights,
                                  const Hardware& hardware) {
  const auto count = static_cast<int>(weights.size());
  if (hardware.leads())
    blas::solve_triangle({low_rank.lower.data(), count, count, rule.most}, true, weights.data());
  hardware.spread_from_leader(weights);
  return weights;
}

}  // namespace perfcast::workloads::svm
