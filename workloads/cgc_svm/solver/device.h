// What the solver asks of a CPU or a GPU. Blocking, pipelining and budgets are written once above it.
#pragma once

#include <functional>
#include <memory>

#include "workloads/cgc_svm/solver/operands.h"
#include "workloads/device/gpus.h"

namespace perfcast::workloads::svm {

using Memory = std::unique_ptr<void, std::function<void(void*)>>;

template <typename T>
T* items_of(const Memory& memory) {
  return static_cast<T*>(memory.get());
}

// Operations run in order, at any time up to finish(), and beside those of other streams. Their operands lie
// in the device's memory or in its host memory; only copy() may read other memory. One thread uses a stream
// at a time.
class DeviceStream {
 public:
  virtual ~DeviceStream() = default;

  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  // Column 0 gets the labels, and column slots[f] the feature f times the label. With one column, no slot is
  // read.
  virtual void spread(RowsView rows, const int32_t* slots, DenseBlock out) = 0;
  // out(i, j) = kernel(row i, point j)
  virtual void kernel_columns(RowsView rows, PanelView panel, DenseBlock out) = 0;
  // With lower = [B T], of as many rows as `fresh` has columns: fresh = (fresh - known B') T'^-1
  virtual void eliminate(DenseBlock known, const double* lower, DenseBlock fresh) = 0;
  virtual void row_squares(DenseBlock block, double* out) = 0;
  // out = diag(scales) block, which may be in place.
  virtual void scale_rows(DenseBlock block, const double* scales, double* out) = 0;
  // out = block'block, or out += that. Only its lower triangle is defined.
  virtual void syrk(DenseBlock block, bool add, double* out) = 0;
  // out = block x
  virtual void multiply(DenseBlock block, const double* x, double* out) = 0;
  // out = block'x, or out += that.
  virtual void multiply_transposed(DenseBlock block, const double* x, bool add, double* out) = 0;
  virtual void finish() = 0;
};

// Any thread may call it. Memory comes uninitialised.
class Device {
 public:
  virtual ~Device() = default;

  // Bytes that this rank may allocate.
  virtual size_t capacity() const = 0;
  virtual Memory allocate(size_t bytes) = 0;
  // Host memory that every device of this kind reads in place and copies asynchronously: page-locked, for a
  // GPU.
  virtual Memory allocate_on_host(size_t bytes) = 0;
  virtual std::unique_ptr<DeviceStream> open_stream() = 0;
};

// Its streams work at once, on the thread that calls them.
std::unique_ptr<Device> open_cpu();
// Only in a build with CUDA. Throws Error if cuBLAS is missing.
std::unique_ptr<Device> open_gpu(const Gpu& gpu);

}  // namespace perfcast::workloads::svm
