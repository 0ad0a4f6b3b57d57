// A rank's sparse rows, and panels of points, in the form that devices read.
#pragma once

#include <span>
#include <vector>

#include "workloads/cgc_svm/solver/hardware.h"
#include "workloads/libsvm/samples.h"

namespace perfcast::workloads::svm {

struct FeatureValue {
  uint64_t feature;  // the file's own id
  double value;
};

using SparseVector = std::vector<FeatureValue>;  // by ascending feature

// Numbers the ids that occur, from 0 in their own order.
class FeatureIndex {
 public:
  explicit FeatureIndex(const std::vector<uint64_t>& occurrences);

  const std::vector<uint64_t>& ids() const { return ids_; }
  // no_slot for an id that does not occur.
  int32_t find(uint64_t id) const;

 private:
  std::vector<uint64_t> ids_;
  std::vector<int32_t> by_id_;  // empty where the ids lie too far apart for a table
};

class SampleRows {
 public:
  // The rows lie in the host memory of `reader`.
  SampleRows(const Samples& samples, Hardware& hardware, Device& reader);

  size_t size() const { return size_; }
  const FeatureIndex& index() const { return index_; }
  RowsView from(size_t row) const;

 private:
  size_t size_;
  FeatureIndex index_;
  Memory starts_, features_, values_, squares_, labels_;
};

// The arrays of a PanelView.
struct Panel {
  SvmKernel kernel;
  std::vector<int32_t> slots;
  std::vector<double> table;
  std::vector<double> squares;

  int size() const { return static_cast<int>(squares.size()); }
  PanelView view() const { return {kernel, slots.data(), table.data(), squares.data()}; }
};

// Of the first panel_width points, at most, for rows with this index.
Panel make_panel(SvmKernel kernel, std::span<const SparseVector> points, const FeatureIndex& index);

}  // namespace perfcast::workloads::svm
