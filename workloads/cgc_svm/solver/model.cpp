#include "workloads/cgc_svm/solver/model.h"

#include <algorithm>

#include "workloads/cgc_svm/solver/blas.h"

namespace perfcast::workloads::svm {
namespace {

void add_linear_terms(const SvmModel& model, const SampleRows& rows, Hardware& hardware,
                      std::vector<double>& decisions) {
  std::vector<double> weights(rows.index().ids().size());
  for (size_t j = 0; j < model.points.size(); ++j) {
    for (const auto& [id, value] : model.points[j]) {
      const int32_t feature = rows.index().find(id);
      if (feature != no_slot) weights[feature] += model.weights[j] * value;
    }
  }
  const RowsView view = rows.from(0);
  hardware.for_each(rows.size(), [&](size_t row) {
    for (uint64_t i = view.starts[row]; i < view.starts[row + 1]; ++i)
      decisions[row] += weights[view.features[i]] * view.values[i];
  });
}

void add_kernel_terms(const SvmModel& model, const SampleRows& rows, Hardware& hardware,
                      std::vector<double>& decisions) {
  constexpr size_t rows_at_once = 256;  // their kernel values stay in the core's cache
  for (size_t j = 0; j < model.points.size(); j += panel_width) {
    const Panel panel = make_panel(model.kernel, std::span(model.points).subspan(j), rows.index());
    hardware.share_out(rows.size(), [&](size_t first, size_t end, int thread) {
      std::vector<double> kernels(rows_at_once * panel_width);
      for (size_t row = first; row < end; row += rows_at_once) {
        const DenseBlock block{kernels.data(), static_cast<int>(std::min(rows_at_once, end - row)),
                               panel.size()};
        hardware.streams[thread]->kernel_columns(rows.from(row), panel.view(), block);
        blas::gemv(block, false, &model.weights[j], true, &decisions[row]);
      }
    });
  }
}

}  // namespace

std::vector<double> decision_values(const SvmModel& model, const Samples& samples, Hardware& hardware) {
  const SampleRows rows(samples, hardware, *hardware.cpu);
  std::vector<double> decisions(rows.size(), model.bias);
  (model.kernel.rbf ? add_kernel_terms : add_linear_terms)(model, rows, hardware, decisions);
  return decisions;
}

double accuracy(const std::vector<double>& decisions, const Samples& samples, Hardware& hardware) {
  const auto [right] = hardware.sum_over<1>(samples.size(), [&](size_t i, auto& sums) {
    sums[0] += (decisions[i] > 0) == (samples.labels[i] > 0);
  });
  return right / static_cast<double>(samples.total);
}

}  // namespace perfcast::workloads::svm
