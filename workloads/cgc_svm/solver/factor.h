// A rank's rows of H = diag(y) [1 G], where GG' is the kernel matrix or close to it, and the passes over
// them. The first column carries the bias. Each lane owns a run of rows, as blocks, and queues a whole pass
// on its stream before it waits, so that one stream's copies overlap another's arithmetic.
#pragma once

#include <span>
#include <vector>

#include "workloads/cgc_svm/solver/hardware.h"
#include "workloads/cgc_svm/solver/lane.h"
#include "workloads/cgc_svm/solver/rows.h"

namespace perfcast::workloads::svm {

class LowRankFactor {
 public:
  // Collective. Throws BadInput if it cannot fit the GPUs.
  LowRankFactor(Hardware& hardware, const FactorShape& shape);

  size_t rows() const { return shape_.rows; }
  int columns() const { return columns_; }
  // This rank's rows that stay in a GPU's memory.
  size_t rows_on_gpus() const;

  // A number for each row, which the passes take and give.
  double* scales() const { return items_of<double>(scales_); }
  double* values() const { return items_of<double>(values_); }

  // Makes the first columns, as Stream::spread does.
  void start(const SampleRows& rows, std::span<const int32_t> slots, int columns);
  // Adds a column for each point, as Stream::eliminate does. values() get each row's squares over those.
  void extend(const SampleRows& rows, const Panel& panel, std::span<const double> lower);

  // values() = H x
  void multiply(std::span<const double> x);
  // Collective: H' values()
  std::vector<double> multiply_transposed();
  // Collective: the lower triangle of S'S, packed by columns, for S = [diag(scales()) H, values()].
  // The last row thus gives a product with a vector in the same pass.
  std::vector<double> syrk();

 private:
  void on_lanes(const std::function<void(Lane&)>& pass);

  Hardware& hardware_;
  FactorShape shape_;
  int columns_ = 0;
  Memory scales_;
  Memory values_;
  std::vector<std::unique_ptr<Lane>> lanes_;  // by member of the team; null for one without rows
};

}  // namespace perfcast::workloads::svm
