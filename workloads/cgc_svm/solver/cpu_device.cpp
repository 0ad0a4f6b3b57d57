// The device operations on the calling thread, with OpenBLAS.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>

#include "workloads/cgc_svm/solver/blas.h"
#include "workloads/cgc_svm/solver/device.h"

namespace perfcast::workloads::svm {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr int rows_per_line = 8;  // of one column

using PanelDots = std::array<double, panel_width>;

PanelDots dots_with_panel(RowsView rows, int row, PanelView panel) {
  PanelDots dots{};
  for (uint64_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
    const int32_t slot = panel.slots[rows.features[i]];
    if (slot == no_slot) continue;
    const double value = rows.values[i];
    const double* line = panel.table + static_cast<size_t>(slot) * panel_width;
    for (int j = 0; j < panel_width; ++j) dots[j] += value * line[j];
  }
  return dots;
}

class CpuStream : public DeviceStream {
 public:
  void copy(void* to, const void* from, size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void spread(RowsView rows, const int32_t* slots, DenseBlock out) override {
    std::copy_n(rows.labels, out.rows, out.data);
    if (out.columns == 1) return;
    std::fill(out.column(1), out.column(out.columns), 0.0);
    for (int row = 0; row < out.rows; ++row) {
      for (uint64_t i = rows.starts[row]; i < rows.starts[row + 1]; ++i)
        out.column(slots[rows.features[i]])[row] = rows.labels[row] * rows.values[i];
    }
  }

  void kernel_columns(RowsView rows, PanelView panel, DenseBlock out) override {
    std::array<PanelDots, rows_per_line> dots{};
    for (int first = 0; first < out.rows; first += rows_per_line) {
      const int count = std::min(rows_per_line, out.rows - first);
      for (int i = 0; i < count; ++i) dots[i] = dots_with_panel(rows, first + i, panel);
      for (int j = 0; j < out.columns; ++j) {
        for (int i = 0; i < count; ++i) {
          const double distance = std::max(0.0, rows.squares[first + i] + panel.squares[j] - 2 * dots[i][j]);
          out.column(j)[first + i] = panel.kernel.rbf ? std::exp(-panel.kernel.gamma * distance) : dots[i][j];
        }
      }
    }
  }

  void eliminate(DenseBlock known, const double* lower, DenseBlock fresh) override {
    const DenseBlock both{const_cast<double*>(lower), fresh.columns, known.columns + fresh.columns};
    blas::subtract_product(blas::all(known), blas::all(both.slice(0, known.columns)), blas::all(fresh));
    blas::divide_by_transposed(blas::all(both.slice(known.columns, fresh.columns)), blas::all(fresh));
  }

  void row_squares(DenseBlock block, double* out) override {
    std::fill_n(out, block.rows, 0.0);
    for (int j = 0; j < block.columns; ++j) {
      const double* column = block.column(j);
      for (int i = 0; i < block.rows; ++i) out[i] += column[i] * column[i];
    }
  }

  void scale_rows(DenseBlock block, const double* scales, double* out) override {
    for (int j = 0; j < block.columns; ++j, out += block.rows) {
      const double* column = block.column(j);
      for (int i = 0; i < block.rows; ++i) out[i] = scales[i] * column[i];
    }
  }

  void syrk(DenseBlock block, bool add, double* out) override { blas::syrk(block, add, out); }

  void multiply(DenseBlock block, const double* x, double* out) override {
    blas::gemv(block, false, x, false, out);
  }

  void multiply_transposed(DenseBlock block, const double* x, bool add, double* out) override {
    blas::gemv(block, true, x, add, out);
  }

  void finish() override {}
};

class CpuDevice : public Device {
 public:
  size_t capacity() const override { return std::numeric_limits<size_t>::max(); }
  Memory allocate(size_t bytes) override {
    return {::operator new(bytes, cache_line), [](void* memory) { ::operator delete(memory, cache_line); }};
  }
  Memory allocate_on_host(size_t bytes) override { return allocate(bytes); }
  std::unique_ptr<DeviceStream> open_stream() override { return std::make_unique<CpuStream>(); }
};

}  // namespace

std::unique_ptr<Device> open_cpu() {
  blas::use_threads(1);
  return std::make_unique<CpuDevice>();
}

}  // namespace perfcast::workloads::svm
