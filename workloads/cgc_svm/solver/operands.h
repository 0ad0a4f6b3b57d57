// What a device's operations take. All are views, and go to CUDA kernels by value.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfcast::workloads::svm {

// A dense matrix, stored by columns with no gap between them.
struct DenseBlock {
  double* data = nullptr;
  int rows = 0;
  int columns = 0;

  size_t size() const { return static_cast<size_t>(rows) * columns; }
  double* column(int index) const { return data + static_cast<size_t>(rows) * index; }
  DenseBlock slice(int first_column, int count) const { return {column(first_column), rows, count}; }
};

struct SvmKernel {
  bool rbf = false;  // exp(-gamma |u - v|^2), or else u'v
  double gamma = 0;
};

// Sparse rows, from some row on. A feature is a place in the rank's FeatureIndex.
struct RowsView {
  const uint64_t* starts;
  const int32_t* features;
  const double* values;
  const double* squares;  // |x|^2
  const double* labels;
};

// Columns that one pass adds to the factor: enough for BLAS-3 speed, and two for each thread of a warp.
constexpr int panel_width = 64;
constexpr int32_t no_slot = -1;

// Up to panel_width points, dense over only the features that they have, so that wide data costs no more.
struct PanelView {
  SvmKernel kernel;
  const int32_t* slots;   // by feature: its line of the table, or no_slot
  const double* table;    // panel_width values on each line
  const double* squares;  // by point
};

}  // namespace perfcast::workloads::svm
